import { constants, crc32, inflateSync } from "node:zlib";
import type { Disk, DiskFile } from "../disk/disk.ts";
import { applyDelta } from "../objects/delta.ts";
import { OID_BYTES, type GitObject, type Oid } from "../objects/object.ts";
import { decodeHeader, LONGEST_HEADER, type EntryHeader } from "./entry.ts";
import { Inflater } from "./inflater.ts";
import { PackIndex, type IndexEntry } from "./pack-index.ts";
import type { InflateJob } from "./read-ahead.ts";

/** An object as a pack holds it, so that it can move to another pack without being inflated. */
export type PackedObject = { oid: Oid; size: number; deflated: Buffer } & (
  { type: GitObject["type"] } | { base: Oid }
);

/** Most commits and trees arrive whole in the first read. */
const FIRST_READ = 512;
const GUESS_FROM_BYTES = 32 << 10;
/** Git itself never builds a longer chain, so a longer one is a cycle. */
export const LONGEST_CHAIN = 4095;
const WINDOW_BYTES = 256 << 10;
const NEARBY_BYTES = 16 << 10;
const BASE_CACHE_BYTES = 1 << 20;
/** What is larger is not worth holding before it is asked for. */
const LARGEST_READ_AHEAD = 512 << 10;
/** A pack does not record deflated lengths. Large text nearly always takes under this share. */
const LIKELY_DEFLATED = 1 / 3;

const inflater = new Inflater();

/** Random access to one pack. Malformed bytes throw; the caller says what that means. */
export class PackReader {
  /** Without the `.pack` or `.idx` ending. */
  readonly path: string;
  readonly index: PackIndex;
  readonly size: number;
  readonly #files: DiskFile[] = [];
  readonly #pack: DiskFile;
  readonly #bases = new Map<number, GitObject>();
  #cachedBytes = 0;
  #last: { start: number; bytes: Buffer } = { start: -Infinity, bytes: Buffer.alloc(0) };

  constructor(disk: Disk, path: string) {
    const open = (ending: string) => {
      const file = disk.open(path + ending, "read");
      this.#files.push(file);
      return file;
    };
    try {
      this.path = path;
      this.#pack = open(".pack");
      this.size = this.#pack.stat().size;
      this.index = new PackIndex(open(".idx"));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  readAt(offset: number): GitObject {
    const deltas: { delta: Buffer; baseOffset: number }[] = [];
    let object = this.#bases.get(offset);
    while (!object) {
      const { header, data } = this.#inflateEntry(offset);
      if (header.kind === "whole") object = { type: header.type, data };
      else {
        offset = this.#baseOffset(header, offset);
        if (deltas.push({ delta: data, baseOffset: offset }) > LONGEST_CHAIN) {
          throw new RangeError("deltas form a cycle");
        }
        object = this.#bases.get(offset);
      }
    }
    for (const { delta, baseOffset } of deltas.reverse()) {
      this.#rememberBase(baseOffset, object);
      object = { type: object.type, data: applyDelta(object.data, delta) };
    }
    return object;
  }

  /** The type of each of `entries`, which must be all, from headers alone. */
  typesOf(entries: readonly IndexEntry[]): (GitObject["type"] | undefined)[] {
    const types = new Map<number, GitObject["type"]>();
    return entries.map(({ offset }) => {
      const { header } = decodeHeader(this.#bytesAt(offset, LONGEST_HEADER));
      // A base that is named by its id may come later.
      const type =
        header.kind === "whole" ? header.type : types.get(this.#baseOffset(header, offset));
      if (type) types.set(offset, type);
      return type;
    });
  }

  /** The entry at `offset` if it is large and no delta, with as many bytes as it likely takes. */
  wholeAt(offset: number): Omit<InflateJob, "oid"> | undefined {
    const { header, length } = decodeHeader(this.#pack.read(offset, LONGEST_HEADER));
    const { size } = header;
    if (header.kind !== "whole" || size < GUESS_FROM_BYTES || size > LARGEST_READ_AHEAD)
      return undefined;
    const deflated = this.#pack.read(offset + length, Math.ceil(size * LIKELY_DEFLATED));
    return { type: header.type, size, deflated };
  }

  /** Of `entries`, which must be all, those `wanted`, still deflated. Each is checked by its CRC. */
  *packedObjects(
    entries: readonly IndexEntry[],
    wanted?: ReadonlySet<Oid>,
  ): Generator<PackedObject & { offset: number }> {
    let window: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };
    const oids = new Map(entries.map(({ offset, oid }) => [offset, oid]));
    for (const [row, { oid, offset, crc }] of entries.entries()) {
      if (wanted && !wanted.has(oid)) continue;
      const end = Math.min(entries[row + 1]?.offset ?? Infinity, this.size - OID_BYTES);
      if (end > window.start + window.bytes.length) {
        const length = Math.max(end - offset, WINDOW_BYTES);
        window = { start: offset, bytes: this.#pack.read(offset, length) };
      }
      const bytes = window.bytes.subarray(offset - window.start, end - window.start);
      if (crc32(bytes) !== crc) throw new RangeError(`object ${oid} fails its checksum`);
      const { header, length } = decodeHeader(bytes);
      const [size, deflated] = [header.size, bytes.subarray(length)];
      if (header.kind === "whole") yield { oid, offset, size, deflated, type: header.type };
      else {
        const base = oids.get(this.#baseOffset(header, offset));
        if (!base) throw new RangeError(`object ${oid} has no base`);
        yield { oid, offset, size, deflated, base };
      }
    }
  }

  close(): void {
    for (const file of this.#files.splice(0)) file.close();
  }

  #inflateEntry(offset: number): { header: EntryHeader; data: Buffer } {
    const { header, length } = decodeHeader(this.#bytesAt(offset, FIRST_READ));
    const deflated = (wanted: number) =>
      this.#bytesAt(offset, Math.ceil(LONGEST_HEADER + wanted)).subarray(length);
    const inflate = (wanted: number) => {
      return inflateSync(deflated(wanted), {
        chunkSize: Math.max(constants.Z_MIN_CHUNK, Math.min(header.size + 1, 1 << 24)),
        maxOutputLength: header.size + 1,
        // An error for too little input would keep its buffers until the event loop next turns.
        finishFlush: constants.Z_SYNC_FLUSH,
      });
    };
    // Nothing takes more than deflate's worst case.
    const worstCase = header.size * 1.15 + 32;
    let data =
      header.size < GUESS_FROM_BYTES
        ? (inflater.attempt(deflated(worstCase), 0, header.size)?.data ?? inflate(worstCase))
        : inflate(header.size * LIKELY_DEFLATED);
    if (data.length < header.size) data = inflate(worstCase);
    if (data.length !== header.size) throw new RangeError("an entry is not of its stated size");
    return { header, data };
  }

  /** Up to `wanted` bytes. Reads that fall close together share one call of the system. */
  #bytesAt(offset: number, wanted: number): Buffer {
    const end = Math.min(offset + wanted, this.size);
    if (wanted > NEARBY_BYTES) return this.#pack.read(offset, Math.max(end - offset, 0));
    let { start, bytes } = this.#last;
    if (offset < start || end > start + bytes.length) {
      const isOnward = offset > start && offset < start + bytes.length + NEARBY_BYTES;
      [start, bytes] = [offset, this.#pack.read(offset, isOnward ? NEARBY_BYTES : wanted)];
      this.#last = { start, bytes };
    }
    return bytes.subarray(offset - start, Math.max(end - start, 0));
  }

  #baseOffset(header: Exclude<EntryHeader, { kind: "whole" }>, offset: number): number {
    const base =
      header.kind === "offset-delta"
        ? offset - header.distance
        : this.index.find(Buffer.from(header.base, "hex"));
    if (base === undefined || base < 0) throw new RangeError("a delta's base is not in its pack");
    return base;
  }

  #rememberBase(offset: number, base: GitObject): void {
    if (this.#bases.has(offset)) return;
    if (this.#cachedBytes > BASE_CACHE_BYTES) {
      this.#bases.clear();
      this.#cachedBytes = 0;
    }
    this.#bases.set(offset, base);
    this.#cachedBytes += base.data.length;
  }
}
