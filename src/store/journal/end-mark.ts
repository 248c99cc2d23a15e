/**
 * How far the journal is known to be durable, kept in a file beside it. Without that, a last record
 * that was damaged or cut off would look like a write that never finished.
 *
 * The mark is written after the journal's sync and is never synced itself. So it may lag or be
 * missing, which only weakens the check, but it is never ahead.
 */

import { crc32 } from "node:zlib";
import type { Disk, DiskFile } from "../disk/disk.ts";
import { readFile } from "../disk/files.ts";
import { HEADER_BYTES, type Tail } from "./record.ts";

export type End = Pick<Tail, "generation" | "offset">;

const MARK_BYTES = 20;

/** Read it before the journal, which may otherwise grow in between. */
export function readEnd(disk: Disk, journal: string): End | undefined {
  const mark = readFile(disk, `${journal}.end`);
  if (mark?.length !== MARK_BYTES || mark.readUInt32BE(16) !== crc32(mark.subarray(0, 16)))
    return undefined;
  return { generation: mark.subarray(0, 8), offset: Number(mark.readBigUInt64BE(8)) };
}

/** Whether a journal that was read up to `reached`, or is missing, lacks records that were durable. */
export function fallsShort(reached: End | undefined, end: End | undefined): end is End {
  if (!end) return false;
  if (!reached) return end.offset > HEADER_BYTES;
  return reached.offset < end.offset && reached.generation.equals(end.generation);
}

export class EndMark {
  readonly #open: () => DiskFile;
  #file: DiskFile | undefined;

  constructor(disk: Disk, journal: string) {
    this.#open = () => disk.open(`${journal}.end`, "ensure");
  }

  /** Call it under the journal lock, once all before `offset` is synced. */
  write({ generation, offset }: End): void {
    const mark = Buffer.alloc(MARK_BYTES, generation);
    mark.writeBigUInt64BE(BigInt(offset), 8);
    mark.writeUInt32BE(crc32(mark.subarray(0, 16)), 16);
    try {
      (this.#file ??= this.#open()).write(0, mark);
    } catch {
      // The records are durable, so their write has not failed.
    }
  }

  close(): void {
    this.#file?.close();
  }
}
