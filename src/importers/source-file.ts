import { closeSync, constants, openSync, readSync } from "node:fs";
import type { OnWarning } from "../base/warning.ts";

const HEAD_BYTES = 64 << 10;
const MOST_WARNINGS = 50;

/** It drops a byte-order mark. */
export const utf8 = new TextDecoder();

/** A file being imported, open for reading only. */
export class SourceFile {
  readonly path: string;
  readonly #descriptor: number;
  readonly #onWarning: OnWarning;
  #warnings = 0;

  constructor(path: string, onWarning: OnWarning) {
    this.path = path;
    // A plain open would wait for ever if a FIFO had taken the file's place.
    this.#descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.#onWarning = onWarning;
  }

  /** Enough of the start to tell the format by. */
  head(): string {
    return utf8.decode(this.read(0, HEAD_BYTES));
  }

  /** Gives fewer bytes at the end of the file. */
  read(start: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.#descriptor, bytes, 0, length, start));
  }

  /** Reports damage that does not stop the import. */
  warn(line: number, problem: string): void {
    if (++this.#warnings > MOST_WARNINGS + 1) return;
    const message =
      this.#warnings > MOST_WARNINGS ? "More damage follows, and is not listed." : problem;
    this.#onWarning({ message: `${this.path}:${line}: ${message}` });
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
