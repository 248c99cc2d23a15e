/** What `git index-pack` does: works out the id of every object in a pack, in bounded memory. */

import { crc32 } from "node:zlib";
import { breathe } from "../../base/pace.ts";
import type { DiskFile } from "../disk/disk.ts";
import { applyDelta, resultSize } from "../objects/delta.ts";
import { hashObject, type GitObject, type Oid } from "../objects/object.ts";
import { FIRST_ENTRY } from "./entry.ts";
import type { IndexEntry } from "./pack-index.ts";
import { checkObjectSize, PackScanner } from "./pack-scanner.ts";

export interface IndexOptions {
  /** Finds the base of a thin pack's delta. Without it, a thin pack is malformed. */
  outside?: ((oid: Oid) => GitObject | undefined) | undefined;
  /** Sees each object once its id is known, even if the pack then proves to be damaged. */
  visit?: ((oid: Oid, object: GitObject) => void) | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((done: number, total: number) => void) | undefined;
}

export interface IndexedEntry extends IndexEntry {
  oid: Oid;
  /** The bytes that it takes in the pack. */
  readonly length: number;
  /** What it is a delta on: another entry, or an object outside the pack. */
  base: IndexedEntry | Oid | undefined;
  depth: number;
}

/** Git stops at 50 unless it is told otherwise. */
const DEEPEST_DELTA = 1000;
const CACHE_BYTES = 16 << 20;
const CACHE_OVERHEAD_BYTES = 256;
const WORK_BETWEEN_PAUSES = 16 << 20;

/** Malformed bytes throw what `isMalformed` knows. Close it after use; the file is the caller's. */
export class PackIndexer {
  /** In the order of the pack. With {@link run}'s checksum, they are what `encodeIndex` takes. */
  readonly entries: IndexedEntry[] = [];
  /** False if some delta's base is outside the pack, or an object is in it twice. */
  isSelfContained = true;
  readonly scanner: PackScanner;
  readonly #options: IndexOptions;
  readonly #byOid = new Map<Oid, IndexedEntry>();
  /** Deltas whose base has no id yet, by that base's entry or id. */
  readonly #waiting = new Map<IndexedEntry | Oid, IndexedEntry[]>();
  #recent = new Map<IndexedEntry, GitObject>();
  #older = new Map<IndexedEntry, GitObject>();
  #recentBytes = 0;
  #work = 0;

  constructor(file: DiskFile, options: IndexOptions = {}) {
    this.scanner = new PackScanner(file);
    this.#options = options;
  }

  /** Fills in {@link entries}, and returns the pack's checksum. */
  async run(): Promise<Buffer> {
    const { scanner, entries } = this;
    let offset = FIRST_ENTRY;
    while (entries.length < scanner.count) {
      const entry = this.#scan(offset);
      offset += entry.length;
      if (entry.oid && this.#waiting.size > 0) await this.#release(entry.oid, entry);
      if (this.#work > WORK_BETWEEN_PAUSES) await this.#pause();
    }
    if (offset !== scanner.end) throw new RangeError("the pack goes on after its last object");

    for (const base of this.#waiting.keys()) {
      if (typeof base !== "string" || !this.#options.outside?.(base)) continue;
      this.isSelfContained = false;
      await this.#release(base, base);
    }
    if (this.#waiting.size > 0) throw new RangeError("a delta's base is missing");
    return scanner.checksum();
  }

  /** The object of an entry that has its id. */
  read(source: IndexedEntry | Oid): GitObject {
    if (typeof source === "string") {
      const outside = this.#options.outside?.(source);
      if (!outside) throw new RangeError("a delta's base is missing");
      return outside;
    }
    const known = this.#recent.get(source);
    if (known) return known;
    let object = this.#older.get(source);
    if (!object) {
      const { header, data } = this.scanner.again(source.offset, source.length);
      object = header.kind === "whole" ? { type: header.type, data } : this.#apply(source, data);
    }
    this.#remember(source, object);
    return object;
  }

  close(): void {
    this.scanner.close();
  }

  #scan(offset: number): IndexedEntry {
    const { header, data, bytes } = this.scanner.next(offset);
    let base: IndexedEntry["base"];
    if (header.kind === "offset-delta") base = this.#entryAt(offset - header.distance);
    else if (header.kind === "id-delta") base = this.#byOid.get(header.base) ?? header.base;
    const entry = { oid: "", offset, crc: crc32(bytes), length: bytes.length, base, depth: 0 };
    this.entries.push(entry);

    if (header.kind === "whole") this.#identify(entry, { type: header.type, data });
    else if (typeof base === "object" && base.oid) this.#identify(entry, this.#apply(entry, data));
    else if (base && !this.#waiting.get(base)?.push(entry)) this.#waiting.set(base, [entry]);
    return entry;
  }

  /** Resolves the deltas that have been waiting for `oid`, and those that wait for them. */
  async #release(oid: Oid, source: IndexedEntry | Oid): Promise<void> {
    const stack = [{ oid, source }];
    for (let base = stack.pop(); base; base = stack.pop()) {
      for (const key of [base.oid, base.source]) {
        const deltas = this.#waiting.get(key) ?? [];
        this.#waiting.delete(key);
        for (const entry of deltas) {
          entry.base = base.source;
          this.#identify(entry, this.read(entry));
          stack.push({ oid: entry.oid, source: entry });
          if (this.#work > WORK_BETWEEN_PAUSES) await this.#pause();
        }
      }
    }
  }

  #apply({ base = "" }: IndexedEntry, delta: Buffer): GitObject {
    checkObjectSize(resultSize(delta));
    const { type, data } = this.read(base);
    return { type, data: applyDelta(data, delta) };
  }

  #identify(entry: IndexedEntry, object: GitObject): void {
    if (typeof entry.base === "object") entry.depth = entry.base.depth + 1;
    if (entry.depth > DEEPEST_DELTA) throw new RangeError("a chain of deltas is too long");
    entry.oid = hashObject(object);
    const { size } = this.#byOid;
    if (this.#byOid.set(entry.oid, entry).size === size) this.isSelfContained = false;
    this.#remember(entry, object);
    this.#options.visit?.(entry.oid, object);
  }

  #remember(entry: IndexedEntry, object: GitObject): void {
    if (this.#recentBytes > CACHE_BYTES) {
      this.#older = this.#recent;
      this.#recent = new Map();
      this.#recentBytes = 0;
    }
    this.#recent.set(entry, object);
    this.#recentBytes += object.data.length + CACHE_OVERHEAD_BYTES;
    this.#work += object.data.length + CACHE_OVERHEAD_BYTES;
  }

  #entryAt(offset: number): IndexedEntry {
    let low = 0;
    for (let high = this.entries.length; low < high;) {
      const middle = (low + high) >> 1;
      if ((this.entries[middle]?.offset ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    const entry = this.entries[low];
    if (entry?.offset !== offset) throw new RangeError("a delta's base is not an entry");
    return entry;
  }

  async #pause(): Promise<void> {
    this.#work = 0;
    this.#options.onProgress?.(this.#byOid.size, this.scanner.count);
    await breathe(this.#options.signal);
  }
}
