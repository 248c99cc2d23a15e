import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { messageOf } from "../base/errors.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { stampFrom, stampOf, type Stamp } from "./stamp.ts";

const HEAD_BYTES = 64 << 10;
const BLOCK_BYTES = 1 << 20;
const MOST_WARNINGS = 50;
const ZSTD_MAGIC = "28b52ffd";

/** It drops a byte-order mark. */
export const utf8 = new TextDecoder();

/** What the files of one import have in common. */
export interface Reading {
  /** Makes a new private folder for copies. */
  scratch(): string;
  /** Hears of each read from the disk, and throws if the import is to stop. */
  onRead(bytes: number): void;
  readonly shared: Map<string, unknown>;
}

/** A file being imported, open for reading only. What is appended after opening is not seen. */
export class SourceFile {
  readonly path: string;
  /** Of its content, which is larger than the file if that is compressed. */
  size: number;
  /** Milliseconds since the epoch. */
  readonly modifiedAt: number;
  /** Of this file, and then of its companions. */
  readonly stamps: Stamp[];
  /** Each names its file and line. */
  readonly warnings: string[] = [];
  #descriptor: number;
  readonly #reading: Reading;
  readonly #remembered = new Map<string, unknown>();
  #scratch: string | undefined;
  #block: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };

  /** A file that is compressed with Zstandard, as Codex's older ones are, reads as its content. */
  static async open(path: string, reading: Reading): Promise<SourceFile> {
    const file = new SourceFile(path, reading);
    try {
      if (file.read(0, 4).toString("hex") === ZSTD_MAGIC) await file.#unpack();
      return file;
    } catch (error) {
      file.close();
      throw error;
    }
  }

  constructor(path: string, reading: Reading) {
    this.path = path;
    // A plain open would wait for ever if a FIFO had taken the file's place.
    this.#descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(this.#descriptor, { bigint: true });
    this.size = Number(stats.size);
    this.modifiedAt = Number(stats.mtimeMs);
    this.stamps = [stampFrom(path, stats)];
    this.#reading = reading;
  }

  /** Enough of the start to tell the format by. */
  head(): string {
    return this.remember("head", () => utf8.decode(this.read(0, HEAD_BYTES)));
  }

  /** Gives fewer bytes at the end of the file. They must not be changed. */
  read(start: number, length: number): Buffer {
    const end = Math.min(start + length, this.size);
    const { start: first, bytes: block } = this.#block;
    if (start >= first && end <= first + block.length)
      return block.subarray(start - first, end - first);
    const bytes = Buffer.allocUnsafe(Math.max(0, end - start));
    this.#reading.onRead(bytes.length);
    return bytes.subarray(0, readSync(this.#descriptor, bytes, 0, bytes.length, start));
  }

  /** The whole file, with each block's position. Reading from within the latest costs nothing. */
  *blocks(): Generator<[position: number, bytes: Buffer]> {
    for (let start = 0; start < this.size; start += BLOCK_BYTES) {
      const bytes = this.read(start, BLOCK_BYTES);
      this.#block = { start, bytes };
      yield [start, bytes];
    }
  }

  /**
   * Hands `use` another file that this one's sessions depend on, if that exists. If it changes,
   * appears or goes, this one is read again. It is not listed as skipped.
   */
  companion<T>(path: string, use: (file: SourceFile) => T): T | undefined {
    if (!this.dependOn(path)) return undefined;
    const file = new SourceFile(path, this.#reading);
    try {
      return use(file);
    } finally {
      this.warnings.push(...file.warnings);
      file.close();
    }
  }

  /** Counts `path` as a companion without opening it, and says whether it is a file. */
  dependOn(path: string): boolean {
    const stamp = stampOf(path);
    this.stamps.push(stamp);
    return stamp.state !== "";
  }

  /** Works a value out once for this file. */
  remember<T>(key: string, make: () => T): T {
    return once(this.#remembered, key, make);
  }

  /** Works a value out once for many files, such as the titles that a folder holds. */
  share<T>(key: string, make: () => T): T {
    return once(this.#reading.shared, key, make);
  }

  /** A private folder, which goes when this file is closed. */
  scratchFolder(): string {
    return (this.#scratch ??= this.#reading.scratch());
  }

  /** Reports damage that does not stop the import. `place` is a line, or a row of a database. */
  warn(place: number | string, problem: string): void {
    if (this.warnings.length > MOST_WARNINGS) return;
    const isLast = this.warnings.length === MOST_WARNINGS;
    const message = isLast ? "More damage follows, and is not listed." : problem;
    this.warnings.push(`${this.path}:${place}: ${message}`);
  }

  close(): void {
    closeSync(this.#descriptor);
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true });
  }

  async #unpack(): Promise<void> {
    if (windowOf(this.read(0, 6)) > LARGEST.zstdWindow)
      throw new Error(`It was compressed with a window of over ${shownLimit("zstdWindow")}.`);
    const { Decompress } = await import("fzstd");
    const path = join(this.scratchFolder(), "content");
    const copy = openSync(path, "w+");
    // With no name, it goes with the process, however that ends.
    rmSync(path);
    try {
      const stream = new Decompress((bytes) => writeFileSync(copy, bytes));
      for (const [, block] of this.blocks()) stream.push(block);
      stream.push(new Uint8Array(), true);
    } catch (error) {
      closeSync(copy);
      // fzstd gives its errors a number as their code.
      const isDamage = typeof (error as { code?: unknown }).code === "number";
      throw isDamage ? new Error(`It cannot be unpacked: ${messageOf(error)}.`) : error;
    }
    closeSync(this.#descriptor);
    this.#descriptor = copy;
    this.size = fstatSync(copy).size;
    this.#block = { start: 0, bytes: Buffer.alloc(0) };
  }
}

/** How far back the first frame may refer (RFC 8878, 3.1.1.1). One of a single segment does not say. */
function windowOf([, , , , flags = 0, descriptor = 0]: Buffer): number {
  return flags & 0x20 ? 0 : 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
}

function once<T>(values: Map<string, unknown>, key: string, make: () => T): T {
  if (!values.has(key)) values.set(key, make());
  return values.get(key) as T;
}
