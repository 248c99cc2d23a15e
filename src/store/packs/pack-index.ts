/** Version 2 of git's pack index: a fan-out table, then sorted ids, checksums and offsets. */

import { createHash } from "node:crypto";
import { compareText } from "../../base/text.ts";
import type { DiskFile } from "../disk/disk.ts";
import { OID_BYTES, oidAt, type Oid } from "../objects/object.ts";

export interface IndexEntry {
  readonly oid: Oid;
  readonly offset: number;
  /** CRC-32 of the entry's bytes in the pack. */
  readonly crc: number;
}

const SIGNATURE = Buffer.from("ff744f6300000002", "hex");
const IDS_START = SIGNATURE.length + 256 * 4;
const LARGE_OFFSET = 0x8000_0000;

/** Offsets must be below 2 GiB, which the limit on pack size ensures. */
export function encodeIndex(entries: readonly IndexEntry[], packChecksum: Buffer): Buffer {
  const count = entries.length;
  const index = Buffer.alloc(IDS_START + count * (OID_BYTES + 8) + 2 * OID_BYTES);
  SIGNATURE.copy(index);
  entries
    .toSorted((a, b) => compareText(a.oid, b.oid))
    .forEach(({ oid, crc, offset }, row) => {
      index.write(oid, IDS_START + row * OID_BYTES, "hex");
      index.writeUInt32BE(crc, IDS_START + count * OID_BYTES + row * 4);
      index.writeUInt32BE(offset, IDS_START + count * (OID_BYTES + 4) + row * 4);
    });
  for (let byte = 0, rows = 0; byte < 256; byte++) {
    while (rows < count && index[IDS_START + rows * OID_BYTES] === byte) rows++;
    index.writeUInt32BE(rows, SIGNATURE.length + byte * 4);
  }
  packChecksum.copy(index, index.length - 2 * OID_BYTES);
  const checksum = createHash("sha1").update(index.subarray(0, -OID_BYTES)).digest();
  checksum.copy(index, index.length - OID_BYTES);
  return index;
}

/** Looks ids up while reading only the 256th of the index that each falls in. */
export class PackIndex {
  readonly #file: DiskFile;
  readonly #fanOut: Buffer;
  readonly #count: number;
  readonly #buckets = new Map<number, Buffer>();
  readonly #offsets = new Map<number, Buffer>();

  constructor(file: DiskFile) {
    const start = file.read(0, IDS_START);
    if (!SIGNATURE.equals(start.subarray(0, SIGNATURE.length))) {
      throw new RangeError("not a version 2 pack index");
    }
    this.#file = file;
    this.#fanOut = start.subarray(SIGNATURE.length);
    this.#count = this.#rowsBefore(256);
    if (file.stat().size < this.#offsetsStart + this.#count * 4) {
      throw new RangeError("the pack index is cut short");
    }
  }

  /** The offset in the pack of the object with the binary id `id`. */
  find(id: Buffer): number | undefined {
    const byte = id.readUInt8(0);
    const first = this.#rowsBefore(byte);
    const rows = Math.min(this.#rowsBefore(byte + 1), this.#count) - first;
    if (rows <= 0) return undefined;

    let bucket = this.#buckets.get(byte);
    if (!bucket) {
      bucket = this.#file.read(IDS_START + first * OID_BYTES, rows * OID_BYTES);
      this.#buckets.set(byte, bucket);
    }
    const leading = id.readUInt32BE(0);
    let low = 0;
    for (let high = rows; low < high;) {
      const middle = (low + high) >> 1;
      if (bucket.readUInt32BE(middle * OID_BYTES) < leading) low = middle + 1;
      else high = middle;
    }
    for (let row = low; row < rows && bucket.readUInt32BE(row * OID_BYTES) === leading; row++) {
      if (id.compare(bucket, row * OID_BYTES, (row + 1) * OID_BYTES) !== 0) continue;
      const offsets =
        this.#offsets.get(byte) ?? this.#file.read(this.#offsetsStart + first * 4, rows * 4);
      this.#offsets.set(byte, offsets);
      return this.#widen(offsets.readUInt32BE(row * 4));
    }
    return undefined;
  }

  /** Every entry, in the order of the pack. Checks the whole index against its checksum. */
  entries(): IndexEntry[] {
    const index = this.verified();
    return Array.from({ length: this.#count }, (_, row) => ({
      oid: oidAt(index, IDS_START + row * OID_BYTES),
      crc: index.readUInt32BE(IDS_START + this.#count * OID_BYTES + row * 4),
      offset: this.#widen(index.readUInt32BE(this.#offsetsStart + row * 4)),
    })).sort((a, b) => a.offset - b.offset);
  }

  /** The whole file, if it matches its checksum. */
  verified(): Buffer {
    const index = this.#file.read(0, this.#file.stat().size);
    const checksum = createHash("sha1").update(index.subarray(0, -OID_BYTES)).digest();
    if (!checksum.equals(index.subarray(-OID_BYTES))) {
      throw new RangeError("the pack index fails its checksum");
    }
    return index;
  }

  get #offsetsStart(): number {
    return IDS_START + this.#count * (OID_BYTES + 4);
  }

  #rowsBefore(byte: number): number {
    return byte === 0 ? 0 : this.#fanOut.readUInt32BE((byte - 1) * 4);
  }

  /** An offset with its top bit set is a row in the table of 64-bit offsets. */
  #widen(offset: number): number {
    if (offset < LARGE_OFFSET) return offset;
    const position = this.#offsetsStart + this.#count * 4 + (offset - LARGE_OFFSET) * 8;
    return Number(this.#file.read(position, 8).readBigUInt64BE());
  }
}
