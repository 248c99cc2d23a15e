import { join } from "node:path";
import { unlessMissing } from "../../base/errors.ts";
import type { Disk, DiskFile, FileStat } from "../disk/disk.ts";
import { listFolder, readAll, readFile } from "../disk/files.ts";
import { damaged, isOid, type Oid } from "../objects/object.ts";
import { PackedRefs } from "./packed-refs.ts";

/** Not zeros, which to git mean that a ref is deleted. */
const NO_SUCH_OBJECT = "f".repeat(40);
const NOTHING_PACKED = new PackedRefs();

/**
 * Reads the refs that stock git can see. Always read loose refs before packed ones: packing moves
 * a ref the other way, so in this order it is never missed in both places.
 */
export class RefFiles {
  readonly #disk: Disk;
  readonly #gitDir: string;
  /** The file stays open so that its inode cannot be reused by a later version. */
  #cache: { file: DiskFile; version: string; refs: PackedRefs } | undefined;

  constructor(disk: Disk, gitDir: string) {
    this.#disk = disk;
    this.#gitDir = gitDir;
  }

  get(name: string): Oid | undefined {
    return this.#readLoose(name) ?? this.packed().get(name);
  }

  /** The names of the loose refs below `prefix`, which ends in a slash. */
  looseNames(prefix: string): string[] {
    return listFolder(this.#disk, join(this.#gitDir, prefix)).flatMap(({ name, isFolder }) => {
      if (isFolder) return this.looseNames(`${prefix}${name}/`);
      // As git does, pass over lock files and hidden ones such as .DS_Store.
      return name.endsWith(".lock") || name.startsWith(".") ? [] : [prefix + name];
    });
  }

  /** If `tolerant`, a garbled ref names an object that is missing, and so fails only its own readers. */
  loose(prefix: string, { tolerant = false } = {}): Map<string, Oid> {
    const refs = new Map<string, Oid>();
    for (const name of this.looseNames(prefix)) {
      const oid = this.#readLoose(name, tolerant);
      if (oid) refs.set(name, oid);
    }
    return refs;
  }

  packed(): PackedRefs {
    const path = join(this.#gitDir, "packed-refs");
    const stat = this.#disk.stat(path);
    if (!stat) return NOTHING_PACKED;
    if (this.#cache?.version === versionOf(stat)) return this.#cache.refs;

    this.close();
    const file = unlessMissing(() => this.#disk.open(path, "read"));
    if (!file) return NOTHING_PACKED;
    try {
      this.#cache = { file, version: versionOf(file.stat()), refs: new PackedRefs(readAll(file)) };
      return this.#cache.refs;
    } catch (error) {
      file.close();
      throw error;
    }
  }

  close(): void {
    this.#cache?.file.close();
    this.#cache = undefined;
  }

  #readLoose(name: string, tolerant = false): Oid | undefined {
    const text = readFile(this.#disk, join(this.#gitDir, name))?.toString().trimEnd();
    if (text === undefined || isOid(text)) return text;
    // A symbolic ref, such as a remote's HEAD, is git's and means nothing to the store.
    if (text.startsWith("ref: ")) return undefined;
    if (tolerant) return NO_SUCH_OBJECT;
    throw damaged(`${name} names no object`);
  }
}

function versionOf({ inode, size, modifiedMs }: FileStat): string {
  return `${inode} ${size} ${modifiedMs}`;
}
