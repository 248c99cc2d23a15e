import { basename, join } from "node:path";
import { hasCode, messageOf } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { listFolder, readFile } from "../disk/files.ts";
import { decodeLoose } from "../objects/loose.ts";
import { damaged, hashObject, type GitObject, type Oid } from "../objects/object.ts";
import { compress, type PackCandidate } from "./compress.ts";
import { PackReader, type PackedObject } from "./pack-reader.ts";
import { writePack, type PackJob } from "./pack-writer.ts";
import { ReadAhead, type InflateJob } from "./read-ahead.ts";

/** Objects of this total size make a pack below the limit of 256 MB even if none deflates. */
const PACK_INPUT_BYTES = 200e6;
const RECENT_OBJECTS = 1024;
const SMALL_OBJECT_BYTES = 4096;

/** The objects that stock git can see: every pack, and any loose objects that git left. */
export class ObjectFiles {
  readonly packFolder: string;
  readonly #disk: Disk;
  readonly #folder: string;
  /** The pack that answered last comes first: related objects are mostly packed together. */
  #packs: PackReader[] = [];
  #unreadable: string[] = [];
  /** Every path that is looked up passes through the same few commits and trees. */
  readonly #recent = new Map<Oid, GitObject>();
  #ahead: ReadAhead | undefined;

  constructor(disk: Disk, folder: string) {
    this.#disk = disk;
    this.#folder = folder;
    this.packFolder = join(folder, "pack");
  }

  /** Reads and verifies an object. A damaged copy is passed over if a sound one exists. */
  read(oid: Oid): GitObject {
    const known = this.#recent.get(oid) ?? this.#ahead?.take(oid);
    if (known) return known;
    const object = this.#readFromDisk(oid);
    if (this.#recent.size >= RECENT_OBJECTS) this.#recent.clear();
    if (object.data.length <= SMALL_OBJECT_BYTES) this.#recent.set(oid, object);
    return object;
  }

  /** See `ObjectReader.expect`. */
  expect(oids: readonly Oid[]): void {
    this.#ahead ??= ReadAhead.start(() => this.#stopReadingAhead());
    this.#ahead?.expect(oids.flatMap((oid) => this.#jobFor(oid) ?? []));
  }

  #jobFor(oid: Oid): InflateJob | undefined {
    const id = Buffer.from(oid, "hex");
    for (const pack of this.#packs) {
      const offset = pack.index.find(id);
      const whole = offset === undefined ? undefined : pack.wholeAt(offset);
      if (whole) return { oid, ...whole };
    }
    return undefined;
  }

  #stopReadingAhead(): void {
    this.#ahead?.stop();
    this.#ahead = undefined;
  }

  #readFromDisk(oid: Oid): GitObject {
    const problems = new Set<string>();
    let object = this.#readPacked(oid, problems);
    object ??= this.#verified(oid, "its loose file", problems, () => {
      const file = readFile(this.#disk, this.#loosePath(oid));
      return file && decodeLoose(file);
    });
    while (!object && this.rescan()) object = this.#readPacked(oid, problems);
    if (object) return object;

    const causes = problems.size > 0 ? [...problems] : this.#unreadable;
    const state = causes.length > 0 ? `cannot be read (${causes.join("; ")})` : "is missing";
    throw damaged(`object ${oid} ${state}`);
  }

  /** The packs found by the last {@link rescan}. A later one may close them. */
  get packs(): readonly PackReader[] {
    return this.#packs;
  }

  /** Why each pack that the last {@link rescan} passed over could not be opened. */
  get unreadable(): readonly string[] {
    return this.#unreadable;
  }

  /** Whether there is a copy of `oid`, which is not read. */
  has(oid: Oid): boolean {
    const id = Buffer.from(oid, "hex");
    const isPacked = () => this.#packs.some((pack) => lists(pack, id));
    return isPacked() || !!this.#disk.stat(this.#loosePath(oid)) || (this.rescan() && isPacked());
  }

  /** Lets go of what a sweep may have dropped. */
  forgetDropped(): void {
    this.#recent.clear();
    this.#stopReadingAhead();
    this.rescan();
  }

  /** Whether one of {@link packs} holds `oid` intact. */
  holds(oid: Oid): boolean {
    return this.#readPacked(oid, new Set()) !== undefined;
  }

  /** Makes a pack of `objects`. On return it is durable, and so is every other pack. */
  addDeflated(objects: readonly PackedObject[], job: PackJob): void {
    if (objects.length > 0) writePack(this.#disk, this.packFolder, job, objects);
    this.#disk.syncFolder(this.packFolder);
  }

  /** Packs those of `objects` that no pack holds intact. All of them are durable on return. */
  async add(objects: Iterable<PackCandidate>, job: PackJob): Promise<void> {
    this.rescan();
    const batches: PackCandidate[][] = [];
    let bytes = Infinity;
    for (const object of objects) {
      if (this.holds(object.oid)) continue;
      if (bytes + object.data.length > PACK_INPUT_BYTES) {
        batches.push([]);
        bytes = 0;
      }
      batches.at(-1)?.push(object);
      bytes += object.data.length;
    }
    for (const batch of batches) writePack(this.#disk, this.packFolder, job, await compress(batch));
    // Even with nothing written: a pack relied on above may be from a writer that died unsynced.
    this.#disk.syncFolder(this.packFolder);
  }

  /** Catches up with packs that came and went, and says whether any did. */
  rescan(): boolean {
    const names = new Set(listFolder(this.#disk, this.packFolder).map(({ name }) => name));
    const paths = new Set(
      [...names]
        .filter((name) => name.endsWith(".idx") && names.has(name.replace(/idx$/, "pack")))
        .map((name) => join(this.packFolder, basename(name, ".idx"))),
    );

    const gone = this.#packs.filter((pack) => !paths.delete(pack.path));
    for (const pack of gone) pack.close();
    this.#packs = this.#packs.filter((pack) => !gone.includes(pack));
    this.#unreadable = [];

    let changed = gone.length > 0;
    for (const path of paths) {
      try {
        this.#packs.unshift(new PackReader(this.#disk, path));
        changed = true;
      } catch (error) {
        // A pack that vanished was merged into one that the next scan will find.
        if (hasCode(error, "ENOENT")) changed = true;
        else if (isMalformed(error))
          this.#unreadable.push(`${basename(path)}: ${messageOf(error)}`);
        else throw error;
      }
    }
    return changed;
  }

  close(): void {
    this.#stopReadingAhead();
    for (const pack of this.#packs.splice(0)) pack.close();
  }

  #readPacked(oid: Oid, problems: Set<string>): GitObject | undefined {
    const id = Buffer.from(oid, "hex");
    for (const [position, pack] of this.#packs.entries()) {
      const object = this.#verified(oid, pack.path, problems, () => {
        const offset = pack.index.find(id);
        return offset === undefined ? undefined : pack.readAt(offset);
      });
      if (!object) continue;
      if (position > 0) this.#packs.unshift(...this.#packs.splice(position, 1));
      return object;
    }
    return undefined;
  }

  #verified(oid: Oid, source: string, problems: Set<string>, read: () => GitObject | undefined) {
    try {
      const object = read();
      if (!object || hashObject(object) === oid) return object;
      problems.add(`${basename(source)}: it does not match its id`);
    } catch (error) {
      if (!isMalformed(error)) throw error;
      problems.add(`${basename(source)}: ${messageOf(error)}`);
    }
    return undefined;
  }

  #loosePath(oid: Oid): string {
    return join(this.#folder, oid.slice(0, 2), oid.slice(2));
  }
}

/** A damaged row of an index is no copy. */
export function lists(pack: PackReader, id: Buffer): boolean {
  try {
    return pack.index.find(id) !== undefined;
  } catch (error) {
    if (isMalformed(error)) return false;
    throw error;
  }
}

/** Whether `error` came from bad bytes, as opposed to a failure to read them. */
export function isMalformed(error: unknown): boolean {
  const { name } = error as Error;
  return name === "RangeError" || hasCode(error, "Z_DATA_ERROR", "Z_BUF_ERROR", "Z_NEED_DICT");
}
