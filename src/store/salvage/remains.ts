import type { Disk } from "../disk/disk.ts";
import { readFile } from "../disk/files.ts";
import type { RefReader } from "../draft.ts";
import { fallsShort, readEnd } from "../journal/end-mark.ts";
import { HEADER_BYTES } from "../journal/record.ts";
import type { Layout } from "../layout.ts";
import { joinParts } from "../objects/join-parts.ts";
import {
  hashObject,
  type GitObject,
  type ObjectReader,
  type ObjectType,
  type ObjectWriter,
  type Oid,
} from "../objects/object.ts";
import { ObjectFiles } from "../packs/object-files.ts";
import { unlessDamaged } from "../pass-over.ts";
import { readRoll } from "../refs/roll.ts";
import { salvageJournal, type SalvagedJournal } from "./journal.ts";
import type { SalvagedPack } from "./pack.ts";
import { salvageRefs, type SalvagedRefs } from "./refs.ts";
import type { Stock } from "./stock.ts";

export type TypedReader = Pick<Remains, "read" | "typeOf">;

/**
 * A store at one moment, as far as it can be read, even if it cannot be opened. What is written to
 * it, and changes to {@link refs}, stay in memory.
 */
export class Remains implements RefReader, ObjectWriter {
  readonly refs: Map<string, Oid>;
  /** The refs as they were found. */
  readonly found: ReadonlyMap<string, Oid>;
  /** Branches that were written once and never deleted, and are not among them. */
  readonly vanished: string[];
  readonly refFiles: SalvagedRefs;
  readonly journal: SalvagedJournal | undefined;
  /** Every object known to be sound, in the store's own files. */
  readonly types = new Map<Oid, ObjectType>();
  /** Other places to look for an object that is missing. */
  readonly donors: ObjectReader[] = [];
  readonly #files: ObjectFiles;
  readonly #salvaged: SalvagedPack[] = [];
  readonly #written = new Map<Oid, GitObject>();

  /** Refresh `stock` first: then every object in it is older than these refs. */
  constructor(disk: Disk, layout: Layout, stock: Stock) {
    const header = (file: Buffer | undefined) => file?.toString("hex", 0, HEADER_BYTES);
    const end = readEnd(disk, layout.journal);
    const roll = readRoll(disk, layout.roll);
    let file = readFile(disk, layout.journal);
    for (let before: string | undefined; ;) {
      before = header(file);
      this.refFiles = salvageRefs(disk, layout.gitDir);
      file = readFile(disk, layout.journal);
      // Otherwise a fold came between.
      if (header(file) === before) break;
    }
    if (fallsShort(undefined, end)) file ??= Buffer.alloc(0);
    this.journal = file && salvageJournal(file, end);
    this.refs = new Map(this.refFiles.values);
    for (const [name, oid] of this.journal?.refs ?? []) {
      this.refFiles.garbled.delete(name);
      if (oid) this.refs.set(name, oid);
      else this.refs.delete(name);
    }
    this.found = new Map(this.refs);
    this.vanished = roll.filter((name) => !this.refs.has(name) && !this.journal?.refs.has(name));

    this.#files = new ObjectFiles(disk, layout.objects);
    this.#files.rescan();
    for (const { objects, salvaged } of stock.packs.values()) {
      for (const [oid, type] of objects) this.types.set(oid, type);
      if (salvaged) this.include(salvaged);
    }
    for (const [oid, type] of stock.loose) this.types.set(oid, type);
    for (const [oid, { type }] of this.journal?.objects ?? []) this.types.set(oid, type);
  }

  include(pack: SalvagedPack): void {
    this.#salvaged.push(pack);
    for (const oid of pack.offsets.keys()) this.types.set(oid, pack.read(oid)?.type ?? "blob");
  }

  ref(name: string): Oid | undefined {
    return this.refs.get(name);
  }

  read(oid: Oid): GitObject {
    let object = this.#written.get(oid) ?? this.journal?.objects.get(oid);
    for (const pack of this.#salvaged) object ??= pack.read(oid);
    if (!this.types.has(oid))
      for (const donor of this.donors) object ??= unlessDamaged(() => donor.read(oid));
    return object ?? this.#files.read(oid);
  }

  /** The type of an object, if it can be read. */
  typeOf(oid: Oid): ObjectType | undefined {
    return this.types.get(oid) ?? unlessDamaged(() => this.read(oid).type);
  }

  /** The objects that a store that is opened as usual can read: none that has to be salvaged. */
  asOpened(): TypedReader {
    const read = (oid: Oid) => this.journal?.objects.get(oid) ?? this.#files.read(oid);
    const isSalvaged = (oid: Oid) => this.#salvaged.some(({ offsets }) => offsets.has(oid));
    return {
      read,
      typeOf: (oid) => (isSalvaged(oid) ? unlessDamaged(() => read(oid).type) : this.typeOf(oid)),
    };
  }

  write(type: ObjectType, parts: Buffer | Buffer[]): Oid {
    const object = { type, data: joinParts(parts) };
    const oid = hashObject(object);
    if (!this.types.has(oid)) this.#written.set(oid, object);
    return oid;
  }

  close(): void {
    this.#files.close();
  }
}
