/** Every object that a repository's files still yield, each checked against its id. */

import { basename, join } from "node:path";
import { hasCode } from "../../base/errors.ts";
import { breathe } from "../../base/pace.ts";
import type { Disk } from "../disk/disk.ts";
import { listFolder, readFile } from "../disk/files.ts";
import { decodeLoose } from "../objects/loose.ts";
import { hashObject, type ObjectType, type Oid } from "../objects/object.ts";
import { looseObjects } from "../packs/loose-files.ts";
import { PackReader } from "../packs/pack-reader.ts";
import { indexEntries, matchesChecksum, orFault, SalvagedPack } from "./pack.ts";
import { LARGEST_SECOND_READ, secondOpinion } from "./second-reader.ts";

export interface PackVerdict {
  /** Without an ending. */
  path: string;
  objects: Map<Oid, ObjectType>;
  /** Those that isomorphic-git read too. */
  readTwice: Oid[];
  fault?: string;
  /** Present if it has a fault. */
  salvaged?: SalvagedPack;
}

export interface StockOptions {
  /** Has isomorphic-git read every object, rather than a sample of each pack. */
  full?: boolean | undefined;
  /** Has it read none, and takes the objects of a pack that matches its checksum on trust. */
  isBrief?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}

const SAMPLE_PER_PACK = 200;
const OBJECTS_PER_BREATH = 2000;

export class Stock {
  /** By path. A pack never changes, so each is verified once however often the folder is read. */
  readonly packs = new Map<string, PackVerdict>();
  /** Packs that have no index. A crash leaves such, and so may a writer that is at work. */
  unindexed: string[] = [];
  readonly loose = new Map<Oid, ObjectType>();
  badLoose: string[] = [];
  readonly #disk: Disk;
  readonly #folder: string;
  readonly #options: StockOptions;

  constructor(disk: Disk, objectsFolder: string, options: StockOptions) {
    this.#disk = disk;
    this.#folder = objectsFolder;
    this.#options = options;
  }

  async refresh(): Promise<void> {
    const folder = join(this.#folder, "pack");
    const names = new Set(listFolder(this.#disk, folder).map(({ name }) => name));
    const paths = [...names]
      .filter((name) => name.endsWith(".pack"))
      .map((name) => join(folder, name.slice(0, -5)));
    const indexed = paths.filter((path) => names.has(`${basename(path)}.idx`));
    this.unindexed = paths.filter((path) => !indexed.includes(path));
    // A faulty one is looked at again, since another repair may have replaced it.
    for (const [path, { fault }] of this.packs)
      if (fault ?? !indexed.includes(path)) this.packs.delete(path);
    for (const [done, path] of indexed.entries()) {
      this.#options.onProgress?.({ done, total: indexed.length });
      try {
        if (!this.packs.has(path)) this.packs.set(path, await this.#verify(path));
      } catch (error) {
        // It was merged into another meanwhile.
        if (!hasCode(error, "ENOENT")) throw error;
      }
    }
    this.#readLoose();
  }

  async #verify(path: string): Promise<PackVerdict> {
    const disk = this.#disk;
    const objects = new Map<Oid, ObjectType>();
    const { value: entries, fault: indexFault } = orFault(() => indexEntries(disk, path));
    let fault = indexFault && `its index is damaged (${indexFault})`;
    if (!fault && !matchesChecksum(disk, path)) fault = "it fails its checksum";
    let sample: Oid[] = [];
    if (entries && !fault) {
      const pack = new PackReader(disk, path);
      try {
        const types = this.#options.isBrief ? orFault(() => pack.typesOf(entries)).value : [];
        for (const [row, { oid, offset }] of entries.entries()) {
          if (row % OBJECTS_PER_BREATH === 0) await breathe(this.#options.signal);
          const type = types?.[row] ?? verifiedType(pack, oid, offset);
          if (type) objects.set(oid, type);
          else fault ??= `object ${oid} does not match its id`;
        }
      } finally {
        pack.close();
      }
      const step = this.#options.full ? 1 : Math.ceil(entries.length / SAMPLE_PER_PACK);
      if (pack.size <= LARGEST_SECOND_READ)
        sample = [...objects.keys()].filter((_, row) => row % step === 0);
      if (this.#options.isBrief) sample = [];
      else fault ??= await secondOpinion(disk, path, sample, this.#options.signal);
    }
    if (!fault) return { path, objects, readTwice: sample };

    const bytes = readFile(disk, `${path}.pack`);
    if (!bytes || !disk.stat(`${path}.idx`))
      throw Object.assign(new Error(`${path} has gone`), { code: "ENOENT" });
    const salvaged = new SalvagedPack(bytes, entries);
    fault += `; ${salvaged.offsets.size}${entries ? ` of ${entries.length}` : ""} objects can be read`;
    return { path, objects: new Map(), readTwice: [], fault, salvaged };
  }

  #readLoose(): void {
    this.loose.clear();
    this.badLoose = [];
    for (const [oid, path] of looseObjects(this.#disk, this.#folder)) {
      const file = readFile(this.#disk, path);
      if (!file) continue;
      const object = orFault(() => decodeLoose(file)).value;
      if (object && hashObject(object) === oid) this.loose.set(oid, object.type);
      else this.badLoose.push(path);
    }
  }
}

function verifiedType(pack: PackReader, oid: Oid, offset: number): ObjectType | undefined {
  const { value } = orFault(() => pack.readAt(offset));
  return value && hashObject(value) === oid ? value.type : undefined;
}
