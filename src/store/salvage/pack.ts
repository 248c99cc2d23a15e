/** Verifies a pack, and reads what is left of one that fails. */

import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { messageOf } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { withFile } from "../disk/files.ts";
import { applyDelta } from "../objects/delta.ts";
import { hashObject, OID_BYTES, type GitObject, type Oid } from "../objects/object.ts";
import { decodeHeader, FIRST_ENTRY } from "../packs/entry.ts";
import { inflatePlainly } from "../packs/inflater.ts";
import { isMalformed } from "../packs/object-files.ts";
import { PackIndex, type IndexEntry } from "../packs/pack-index.ts";
import { LONGEST_CHAIN } from "../packs/pack-reader.ts";
import { checkObjectSize } from "../packs/pack-scanner.ts";
import { corrections } from "./crc.ts";

const READ_BYTES = 4 << 20;
const CACHE_BYTES = 32 << 20;

/** The value of `read`, or what was wrong with the bytes that it read. */
export function orFault<T>(
  read: () => T,
): { value: T; fault?: undefined } | { value?: undefined; fault: string } {
  try {
    return { value: read() };
  } catch (error) {
    if (!isMalformed(error)) throw error;
    return { fault: messageOf(error) };
  }
}

/** The entries of the index of the pack at `path`, which has no ending. */
export function indexEntries(disk: Disk, path: string): IndexEntry[] {
  return withFile(disk, `${path}.idx`, "read", (file) => new PackIndex(file).entries());
}

/** Whether the pack's bytes are the ones that both it and its index have a checksum of. */
export function matchesChecksum(disk: Disk, path: string): boolean {
  const stated = withFile(disk, `${path}.idx`, "read", (file) =>
    file.read(Math.max(0, file.stat().size - 2 * OID_BYTES), OID_BYTES),
  );
  return withFile(disk, `${path}.pack`, "read", (file) => {
    const [sum, end] = [createHash("sha1"), Math.max(0, file.stat().size - OID_BYTES)];
    for (let at = 0; at < end; at += READ_BYTES)
      sum.update(file.read(at, Math.min(READ_BYTES, end - at)));
    return sum.digest().equals(stated) && file.read(end, OID_BYTES).equals(stated);
  });
}

/** The objects in a pack that may be cut short, have wrong bytes, or lack an index. */
export class SalvagedPack {
  readonly offsets = new Map<Oid, number>();
  readonly #bytes: Buffer;
  readonly #cache = new Map<number, GitObject>();
  #cachedBytes = 0;

  /** It corrects `bytes` in place, where the checksums in `entries` allow. */
  constructor(bytes: Buffer, entries: readonly IndexEntry[] | undefined) {
    this.#bytes = bytes;
    let waiting = entries ? this.#corrected(entries) : [...this.#walk()];
    // A delta that names its base by id may come before it.
    for (let before = Infinity; waiting.length < before;) {
      before = waiting.length;
      waiting = waiting.filter((offset) => {
        const { value } = orFault(() => this.#objectAt(offset));
        if (value) this.offsets.set(hashObject(value), offset);
        return !value;
      });
    }
    // A wrong type in a header makes an object that nobody wrote.
    const listed = entries && new Set(entries.map(({ oid }) => oid));
    for (const oid of this.offsets.keys()) if (listed?.has(oid) === false) this.offsets.delete(oid);
  }

  read(oid: Oid): GitObject | undefined {
    const offset = this.offsets.get(oid);
    return offset === undefined ? undefined : this.#objectAt(offset);
  }

  #corrected(entries: readonly IndexEntry[]): number[] {
    for (const [row, { offset, crc }] of entries.entries()) {
      const bytes = this.#bytes.subarray(offset, entries[row + 1]?.offset ?? -OID_BYTES);
      for (const candidate of corrections(bytes, crc32(bytes), crc, 2)) {
        if (orFault(() => inflateEntry(candidate)).value?.length !== bytes.length) continue;
        candidate.copy(bytes);
        break;
      }
    }
    return entries.map(({ offset }) => offset);
  }

  /** After bytes that are no entry, it tries each position until one is. */
  *#walk(): Generator<number> {
    for (let offset = FIRST_ENTRY; offset < this.#bytes.length;) {
      const { value } = orFault(() => inflateEntry(this.#bytes.subarray(offset)));
      if (value) yield offset;
      offset += value?.length ?? 1;
    }
  }

  #objectAt(offset: number, depth = 0): GitObject {
    const known = this.#cache.get(offset);
    if (known) return known;
    const { header, data } = inflateEntry(this.#bytes.subarray(offset));
    let object: GitObject;
    if (header.kind === "whole") object = { type: header.type, data };
    else {
      const at =
        header.kind === "id-delta" ? this.offsets.get(header.base) : offset - header.distance;
      if (at === undefined || at < FIRST_ENTRY || depth > LONGEST_CHAIN)
        throw new RangeError("a delta has no base");
      const base = this.#objectAt(at, depth + 1);
      object = { type: base.type, data: applyDelta(base.data, data) };
    }
    if ((this.#cachedBytes += object.data.length) > CACHE_BYTES) {
      this.#cache.clear();
      this.#cachedBytes = 0;
    }
    this.#cache.set(offset, object);
    return object;
  }
}

function inflateEntry(bytes: Buffer) {
  const { header, length } = decodeHeader(bytes);
  // Looking at zlib's own header first spares most of the attempts of a search.
  const magic = bytes.readUInt16BE(length);
  if ((magic & 0x8f20) !== 0x0800 || magic % 31 !== 0) throw new RangeError("no deflated data");
  checkObjectSize(header.size);
  const { data, consumed } = inflatePlainly(bytes.subarray(length), header.size);
  return { header, data, length: length + consumed };
}
