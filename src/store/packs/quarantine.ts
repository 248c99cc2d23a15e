import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { messageOf, ReverieError } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { ensureFolder, listFolder, writeSynced } from "../disk/files.ts";
import {
  TYPE_CODES,
  type GitObject,
  type ObjectReader,
  type ObjectType,
  type Oid,
} from "../objects/object.ts";
import { checkStrictly } from "../objects/strict.ts";
import { unlessDamaged } from "../pass-over.ts";
import { isMalformed, ObjectFiles } from "./object-files.ts";
import { encodeIndex } from "./pack-index.ts";
import { PackIndexer, type IndexedEntry, type IndexOptions } from "./pack-indexer.ts";
import type { PackedObject } from "./pack-reader.ts";
import { writePack } from "./pack-writer.ts";
import { Rewriter } from "./rewriter.ts";

export interface ArrivalOptions extends Pick<IndexOptions, "signal" | "onProgress"> {
  /** A larger pack is cut up. */
  largestPackBytes?: number | undefined;
}

const LARGEST_PACK_BYTES = 250e6;
/** What is held in memory while a pack is cut up. */
const PART_BYTES = 48 << 20;
/** Added to the code of an object's type once the object itself has been seen. */
const ARRIVED = 8;

/**
 * Holds packs from elsewhere apart from the store until they are found sound. It reads as the store
 * with them added. Whatever is wrong with them is a `DAMAGED` error that names `source`.
 */
export class Quarantine implements ObjectReader {
  readonly #disk: Disk;
  readonly #store: ObjectReader;
  readonly #source: string;
  readonly #files: ObjectFiles;
  readonly #spilled: ObjectFiles;
  /** The type of each object that has arrived, or that one of those names. */
  readonly #known = new Map<Oid, number>();

  /** `folder` is made when it is needed. What a killed run left there is removed. */
  constructor(disk: Disk, folder: string, store: ObjectReader, source: string) {
    this.#disk = disk;
    this.#store = store;
    this.#source = source;
    this.#files = new ObjectFiles(disk, folder);
    this.#spilled = new ObjectFiles(disk, join(folder, "rewritten"));
    this.discard();
  }

  get isEmpty(): boolean {
    return this.#files.packs.length === 0;
  }

  has(oid: Oid): boolean {
    return (this.#known.get(oid) ?? 0) > ARRIVED;
  }

  read(oid: Oid): GitObject {
    return (this.has(oid) ? this.#files : this.#store).read(oid);
  }

  /** Takes one pack, which may be thin, and checks each of its objects. */
  async add(chunks: AsyncIterable<Buffer>, options: ArrivalOptions): Promise<void> {
    const path = join(this.#files.packFolder, "arriving");
    ensureFolder(this.#disk, this.#files.packFolder);
    const file = this.#disk.open(path, "replace");
    let indexer: PackIndexer | undefined;
    try {
      let size = 0;
      for await (const chunk of chunks) {
        options.signal?.throwIfAborted();
        file.write(size, chunk);
        size += chunk.length;
      }
      indexer = new PackIndexer(file, {
        ...options,
        outside: (oid) => this.#find(oid),
        visit: (oid, object) => this.#check(oid, object),
      });
      const checksum = await indexer.run();
      const { largestPackBytes = LARGEST_PACK_BYTES } = options;
      if (indexer.isSelfContained && size <= largestPackBytes && indexer.entries.length > 0) {
        const name = join(this.#files.packFolder, `pack-${checksum.toString("hex")}`);
        file.sync();
        writeSynced(this.#disk, `${name}.idx`, encodeIndex(indexer.entries, checksum));
        this.#disk.rename(path, `${name}.pack`);
      } else {
        for (const part of partsOf(indexer, Math.min(PART_BYTES, largestPackBytes)))
          writePack(this.#disk, this.#files.packFolder, "bulk", part);
        this.#disk.remove(path);
      }
      this.#files.rescan();
    } catch (error) {
      throw isMalformed(error) ? this.#unsound(messageOf(error), error) : error;
    } finally {
      indexer?.close();
      file.close();
    }
  }

  /** Throws unless `tips` are commits, and all that anything here names is here or in the store. */
  checkComplete(tips: Iterable<Oid>): void {
    for (const tip of tips) this.#note(tip, "commit", 0);
    for (const [oid, code] of this.#known) {
      if (code > ARRIVED) continue;
      const found = this.#find(oid);
      if (!found) throw this.#unsound(`object ${oid} is missing`);
      this.#note(oid, found.type, 0);
    }
  }

  /** A place to rewrite what arrived. What it spills is never moved into the store. */
  rewriter(): Rewriter {
    return new Rewriter(this.#disk, this, this.#spilled);
  }

  /** Moves the packs to `packFolder`, durably. Read from the store after that. */
  moveTo(packFolder: string): void {
    const from = this.#files.packFolder;
    // Each index comes just before its pack, so a crash leaves at most that small file unmatched.
    const names = listFolder(this.#disk, from).map(({ name }) => name);
    for (const name of names.sort()) this.#disk.rename(join(from, name), join(packFolder, name));
    this.#disk.syncFolder(packFolder);
  }

  /** Deletes whatever was not moved, for good: it may hold something that was purged. */
  discard(): void {
    for (const files of [this.#files, this.#spilled]) {
      const { packFolder } = files;
      files.close();
      const left = listFolder(this.#disk, packFolder);
      for (const { name } of left) this.#disk.remove(join(packFolder, name));
      if (left.length > 0) this.#disk.syncFolder(packFolder);
    }
  }

  #check(oid: Oid, object: GitObject): void {
    this.#note(oid, object.type, ARRIVED);
    try {
      checkStrictly(object, this.#noteLink);
    } catch (error) {
      throw isMalformed(error) ? new RangeError(`in object ${oid}, ${messageOf(error)}`) : error;
    }
  }

  readonly #noteLink = (oid: Oid, type: ObjectType) => this.#note(oid, type, 0);

  #note(oid: Oid, type: ObjectType, arrived: number): void {
    const code = TYPE_CODES[type];
    const known = this.#known.get(oid);
    if (known !== undefined && known % ARRIVED !== code)
      throw this.#unsound(`object ${oid} is not of the type that it is used as`);
    if (known === undefined || arrived) this.#known.set(oid, code + arrived);
  }

  #find(oid: Oid): GitObject | undefined {
    if (this.has(oid) && this.#files.holds(oid)) return this.#files.read(oid);
    return unlessDamaged(() => this.#store.read(oid));
  }

  #unsound(why: string, cause?: unknown): ReverieError {
    return new ReverieError("DAMAGED", `What came from ${this.#source} is damaged: ${why}.`, {
      hint: "None of it was taken in, and this store is as it was. Check that copy with `git fsck`.",
      cause,
    });
  }
}

/** The pack's objects, each once, in groups whose deltas need nothing outside the group. */
function* partsOf(indexer: PackIndexer, partBytes: number): Generator<PackedObject[]> {
  const seen = new Set<Oid>();
  let part = new Map<Oid, PackedObject>();
  let bytes = 0;
  for (const entry of indexer.entries) {
    if (seen.has(entry.oid)) continue;
    seen.add(entry.oid);
    const object = copyOf(indexer, entry, part);
    part.set(entry.oid, object);
    if ((bytes += object.deflated.length) < partBytes) continue;
    yield [...part.values()];
    [part, bytes] = [new Map<Oid, PackedObject>(), 0];
  }
  if (part.size > 0) yield [...part.values()];
}

function copyOf(
  indexer: PackIndexer,
  entry: IndexedEntry,
  part: ReadonlyMap<Oid, unknown>,
): PackedObject {
  const { oid, base } = entry;
  const baseOid = typeof base === "object" ? base.oid : base;
  if (baseOid && !part.has(baseOid)) {
    const { type, data } = indexer.read(entry);
    return { oid, type, size: data.length, deflated: Buffer.from(deflateSync(data)) };
  }
  const { header, bytes, headerBytes } = indexer.scanner.again(entry.offset, entry.length);
  const packed = { oid, size: header.size, deflated: bytes.subarray(headerBytes) };
  return header.kind === "whole"
    ? { ...packed, type: header.type }
    : { ...packed, base: baseOid ?? "" };
}
