import { createHash } from "node:crypto";
import { LARGEST, shownLimit } from "../../base/limits.ts";
import type { DiskFile } from "../disk/disk.ts";
import { OID_BYTES } from "../objects/object.ts";
import { decodeHeader, FIRST_ENTRY, LONGEST_HEADER, type EntryHeader } from "./entry.ts";
import { Inflater } from "./inflater.ts";

export interface ScannedEntry {
  header: EntryHeader;
  /** The object or the delta, inflated. */
  data: Buffer;
  /** The entry as the pack has it, of which the first `headerBytes` are the header. */
  bytes: Buffer;
  headerBytes: number;
}

const WINDOW_BYTES = 4 << 20;

/** For a size that untrusted bytes state, before any memory is set aside for it. */
export function checkObjectSize(size: number): void {
  if (!(size <= LARGEST.receivedObject))
    throw new RangeError(`an object is over ${shownLimit("receivedObject")}`);
}

/** Reads the entries of a pack that has no index and is not trusted. Bad bytes throw. */
export class PackScanner {
  /** How many entries it says it has. */
  readonly count: number;
  /** Where they end, and the checksum starts. */
  readonly end: number;
  readonly #file: DiskFile;
  readonly #inflater = new Inflater();
  #window: Buffer = Buffer.alloc(0);
  #windowStart = 0;

  constructor(file: DiskFile) {
    const start = file.read(0, FIRST_ENTRY);
    this.#file = file;
    this.end = file.stat().size - OID_BYTES;
    if (this.end < FIRST_ENTRY || start.toString("latin1", 0, 8) !== "PACK\0\0\0\x02")
      throw new RangeError("it is not a version 2 pack");
    this.count = start.readUInt32BE(8);
  }

  /** The checksum that the pack ends with, once it has been found true. */
  checksum(): Buffer {
    const hash = createHash("sha1");
    for (let at = 0; at < this.end; at += WINDOW_BYTES)
      hash.update(this.#file.read(at, Math.min(WINDOW_BYTES, this.end - at)));
    const checksum = hash.digest();
    if (!checksum.equals(this.#file.read(this.end, OID_BYTES)))
      throw new RangeError("the pack fails its checksum");
    return checksum;
  }

  /** The entry at `offset`, for a caller that goes through them in order. */
  next(offset: number): ScannedEntry {
    const { header, length } = decodeHeader(this.#ahead(offset, LONGEST_HEADER));
    checkObjectSize(header.size);
    // No encoder takes more room than this.
    const bytes = this.#ahead(offset, length + Math.ceil(header.size * 1.15) + 1024);
    return this.#inflate(bytes, header, length);
  }

  /** An entry that {@link next} has given before. */
  again(offset: number, size: number): ScannedEntry {
    const bytes = this.#file.read(offset, size);
    const { header, length } = decodeHeader(bytes);
    return this.#inflate(bytes, header, length);
  }

  close(): void {
    this.#inflater.close();
  }

  #inflate(bytes: Buffer, header: EntryHeader, headerBytes: number): ScannedEntry {
    const { data, consumed } = this.#inflater.inflate(bytes, headerBytes, header.size);
    return { header, data, headerBytes, bytes: bytes.subarray(0, headerBytes + consumed) };
  }

  /** At least `wanted` bytes from `offset` on, or all that there are. */
  #ahead(offset: number, wanted: number): Buffer {
    const left = Math.max(0, this.end - offset);
    const held = this.#windowStart + this.#window.length - offset;
    if (offset < this.#windowStart || held < Math.min(wanted, left)) {
      this.#window = this.#file.read(offset, Math.min(wanted + WINDOW_BYTES, left));
      this.#windowStart = offset;
    }
    return this.#window.subarray(offset - this.#windowStart);
  }
}
