import { dirname, join } from "node:path";
import type { Disk } from "../disk/disk.ts";
import { removeFile } from "../disk/files.ts";
import type { FoldContext } from "../fold.ts";
import { hashObject, type ObjectReader, type Oid } from "../objects/object.ts";
import { copyObjects } from "../packs/copy.ts";
import { isMalformed } from "../packs/object-files.ts";
import { PackReader, type PackedObject } from "../packs/pack-reader.ts";
import { writePack } from "../packs/pack-writer.ts";
import { BUDGET_BYTES, removePack } from "../packs/repack.ts";
import type { Group } from "./plan.ts";

/** More than a group holds, so that only a large pack from stock git is split. */
const OUTPUT_BYTES = BUDGET_BYTES * 1.5;

/** The packs that outlast a sweep: those that it leaves alone, and those that it writes. */
export class Keeper {
  readonly written = new Set<string>();
  readonly #disk: Disk;
  readonly #folder: string;
  readonly #reader: ObjectReader;
  readonly #packs: PackReader[];
  readonly #opened: PackReader[] = [];

  constructor({ disk, layout, view }: FoldContext, kept: readonly PackReader[]) {
    this.#disk = disk;
    this.#folder = join(layout.objects, "pack");
    this.#reader = view;
    this.#packs = [...kept];
  }

  /** Makes sure that each of `oids`, which `group` holds, is intact and durable outside it. */
  async secure(group: Group, oids: readonly Oid[], signal: AbortSignal | undefined): Promise<void> {
    const output = new Map<Oid, PackedObject>();
    let bytes = 0;
    const runs = copyObjects({
      packs: group.packs,
      reader: this.#reader,
      wanted: new Set(oids.filter((oid) => !this.#holds(oid))),
      isWritten: (base) => output.has(base),
      redelta: true,
      signal,
    });
    for await (const run of runs) {
      for (const object of run) {
        // The copy lets go of the dropped neighbours that were read along with it.
        output.set(object.oid, { ...object, deflated: Buffer.from(object.deflated) });
        bytes += object.deflated.length;
      }
      if (bytes < OUTPUT_BYTES) continue;
      this.#write(output);
      bytes = 0;
    }
    this.#write(output);
    // Even with nothing written: a pack relied on above may be from a writer that died unsynced.
    this.#disk.syncFolder(this.#folder);
  }

  /** Call it under the fold and journal locks, with all that is live in `group` secured. */
  remove({ packs, loose }: Group): void {
    for (const { path } of packs) {
      removeFile(this.#disk, `${path}.keep`);
      // The same objects make the same pack, under the same name.
      if (!this.written.has(path)) removePack(this.#disk, path);
    }
    for (const path of loose.values()) removeFile(this.#disk, path);
    const folders = new Set([this.#folder, ...Array.from(loose.values(), (path) => dirname(path))]);
    for (const folder of folders) this.#disk.syncFolder(folder);
  }

  close(): void {
    for (const pack of this.#opened) pack.close();
  }

  #write(output: Map<Oid, PackedObject>): void {
    if (output.size === 0) return;
    const path = writePack(this.#disk, this.#folder, "sweep", [...output.values()]);
    output.clear();
    this.written.add(path);
    const pack = new PackReader(this.#disk, path);
    this.#opened.push(pack);
    this.#packs.push(pack);
  }

  #holds(oid: Oid): boolean {
    const id = Buffer.from(oid, "hex");
    return this.#packs.some((pack) => {
      try {
        const offset = pack.index.find(id);
        return offset !== undefined && hashObject(pack.readAt(offset)) === oid;
      } catch (error) {
        if (!isMalformed(error)) throw error;
        return false;
      }
    });
  }
}
