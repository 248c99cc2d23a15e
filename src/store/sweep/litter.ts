/** Files that hold nothing that the store needs. */

import { basename, dirname, join } from "node:path";
import { hasCode, unlessMissing } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { listFolder, removeFile } from "../disk/files.ts";
import { withLock } from "../disk/lock.ts";
import type { Layout } from "../layout.ts";
import { looseFolders } from "../packs/loose-files.ts";
import type { PackReader } from "../packs/pack-reader.ts";

const PACK_FILE = /^(pack-[0-9a-f]+)\.\w+$/;
/** Git's optional lists of packs and commits. They would name what is dropped. */
const DERIVED = /^(multi-pack-index|commit-graph|packs$)/;

export interface Tally {
  files: number;
  bytes: number;
}

/** The files at or below `path`. */
export function measure(disk: Disk, path: string): Tally {
  const tally = { files: 0, bytes: 0 };
  for (const { name, isFolder } of listFolder(disk, path)) {
    const below = isFolder ? measure(disk, join(path, name)) : undefined;
    tally.files += below?.files ?? 1;
    tally.bytes += below?.bytes ?? disk.stat(join(path, name))?.size ?? 0;
  }
  return tally;
}

/** Removes litter, and counts it. Use it only under the sweep and repack locks. */
export class Litter implements Tally {
  files = 0;
  bytes = 0;
  readonly #disk: Disk;
  readonly #layout: Layout;
  readonly #packFolder: string;

  constructor(disk: Disk, layout: Layout) {
    this.#disk = disk;
    this.#layout = layout;
    this.#packFolder = join(layout.objects, "pack");
  }

  /** Empties the scratch folder of each job whose lock nobody holds. */
  async clearScratch(): Promise<void> {
    const { scratch, lock } = this.#layout;
    for (const { name: job } of listFolder(this.#disk, scratch)) {
      try {
        const clear = () => this.#removeFrom(scratch, (name) => name === job);
        await withLock(this.#disk, lock(job), clear, { patienceMs: 0 });
      } catch (error) {
        if (!hasCode(error, "BUSY")) throw error;
      }
    }
  }

  /** Half-written packs and objects, reverie's and git's. Call it under the fold lock. */
  clearTemporaries(): void {
    const { objects } = this.#layout;
    const isTemporary = (name: string) => /^(\.tmp-|tmp_|incoming-)/.test(name);
    for (const folder of [objects, this.#packFolder, ...looseFolders(this.#disk, objects)])
      this.#removeFrom(folder, isTemporary);
  }

  /** Files of packs that cannot be used, such as a pack without its index. Needs the fold lock. */
  orphans(usable: readonly PackReader[]): string[] {
    const known = new Set(usable.map(({ path }) => basename(path)));
    return listFolder(this.#disk, this.#packFolder).flatMap(({ name }) => {
      const pack = PACK_FILE.exec(name)?.[1];
      return pack && !known.has(pack) ? [name] : [];
    });
  }

  /** Call it under the fold lock, once all that refs reach has been found in `usable`. */
  clearOrphans(usable: readonly PackReader[], orphans: readonly string[]): void {
    // A fold may have written one of them again since.
    const still = new Set(this.orphans(usable));
    this.#removeFrom(this.#packFolder, (name) => still.has(name) && orphans.includes(name));
  }

  clearDerived(): void {
    for (const folder of [this.#packFolder, join(this.#layout.objects, "info")])
      this.#removeFrom(folder, (name) => DERIVED.test(name));
  }

  /** Copies of torn writes. Call it under the journal lock. */
  clearTorn(): void {
    const { journal } = this.#layout;
    this.#removeFrom(dirname(journal), (name) => name.startsWith(`${basename(journal)}.torn-`));
  }

  #removeFrom(folder: string, isLitter: (name: string) => boolean): void {
    const disk = this.#disk;
    const found = listFolder(disk, folder).filter(({ name }) => isLitter(name));
    for (const { name, isFolder } of found) {
      const path = join(folder, name);
      if (isFolder) {
        this.#removeFrom(path, () => true);
        unlessMissing(() => disk.removeFolder(path));
      } else {
        this.files++;
        this.bytes += disk.stat(path)?.size ?? 0;
        removeFile(disk, path);
      }
    }
    // What a purge removed must not come back with the power.
    if (found.length > 0) disk.syncFolder(folder);
  }
}
