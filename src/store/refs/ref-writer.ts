import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, ReverieError, unlessMissing } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { ensureFolder, listFolder, removeFile, writeSynced } from "../disk/files.ts";
import type { RefChanges } from "./packed-refs.ts";
import type { RefFiles } from "./ref-files.ts";

const PACKED_REFS = "packed-refs";
/** Each loose ref costs a sync, so more changes than this are cheaper as one packed file. */
const MOST_LOOSE_WRITES = 8;
/** Each loose ref costs readers a file, so there are never many more than this. */
const MOST_LOOSE_REFS = 64;
/** Git holds a ref's lock for moments. One this old was left by a git that died. */
const ABANDONED_LOCK_MS = 600_000;
const LOCK_ATTEMPTS = 40;
const LOCK_PAUSE_MS = 25;

/** Writes refs as stock git does, through `.lock` files. Use it only under the fold lock. */
export class RefWriter {
  readonly #disk: Disk;
  readonly #gitDir: string;
  readonly #refs: RefFiles;
  /** Exists while lock files may be ours, so that the next fold can clear up after a crash. */
  readonly #marker: string;
  readonly #held = new Set<string>();

  constructor(disk: Disk, gitDir: string, refs: RefFiles, marker: string) {
    this.#disk = disk;
    this.#gitDir = gitDir;
    this.#refs = refs;
    this.#marker = marker;
  }

  /**
   * Makes `changes` durable, though not in one step: until then the journal must go on overriding
   * them. Throws `BUSY` while git holds one of the locks.
   */
  async write(changes: RefChanges): Promise<void> {
    const loose = new Set(this.#refs.looseNames("refs/"));
    if (this.#disk.stat(this.#marker)) this.#removeLocksBelow(this.#gitDir);
    this.#disk.open(this.#marker, "ensure").close();
    // No lock file may survive a power loss without the marker: it would pass for git's.
    this.#disk.syncFolder(dirname(this.#marker));
    try {
      const packed = this.#refs.packed();
      // Most deletions are of refs that came and went within the journal.
      const needed = new Map(
        [...changes].filter(([name, oid]) => oid ?? (loose.has(name) || packed.get(name))),
      );
      const deletes = [...needed.values()].includes(null);
      if (deletes || needed.size > MOST_LOOSE_WRITES || loose.size > MOST_LOOSE_REFS) {
        await this.#writePacked(needed, loose);
      } else await this.#writeLoose(needed);
    } finally {
      for (const name of this.#held) this.#unlock(name);
      // Changes passed over above count too: a fold that died may have made them, unsynced.
      this.#syncFolders([PACKED_REFS, ...changes.keys(), ...loose]);
      this.#disk.remove(this.#marker);
    }
  }

  async #writeLoose(changes: RefChanges): Promise<void> {
    for (const [name, oid] of changes) {
      await this.#lock(name);
      this.#replace(name, Buffer.from(`${oid}\n`));
    }
  }

  async #writePacked(changes: RefChanges, looseNames: Set<string>): Promise<void> {
    for (const name of [...looseNames, PACKED_REFS]) await this.#lock(name);
    const loose = [...this.#refs.loose("refs/")].filter(([name]) => looseNames.has(name));
    this.#replace(PACKED_REFS, this.#refs.packed().edit(new Map([...loose, ...changes])));
    // The packed copies must survive a crash before the loose ones go.
    this.#disk.syncFolder(this.#gitDir);
    for (const [name] of loose) this.#disk.remove(join(this.#gitDir, name));
  }

  async #lock(name: string): Promise<void> {
    const path = this.#lockPath(name);
    for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
      try {
        ensureFolder(this.#disk, dirname(path));
        this.#disk.open(path, "create").close();
        this.#held.add(name);
        return;
      } catch (error) {
        // Git removes folders that it finds empty, hence ENOENT.
        if (!hasCode(error, "EEXIST", "ENOENT")) throw error;
      }
      const age = Date.now() - (this.#disk.stat(path)?.modifiedMs ?? Infinity);
      if (age > ABANDONED_LOCK_MS) removeFile(this.#disk, path);
      else await sleep(LOCK_PAUSE_MS);
    }
    throw new ReverieError("BUSY", `Git has locked ${path}.`, {
      hint: "If no git command is running on the store, remove that file.",
    });
  }

  /** Gives the locked file its new content, which also unlocks it. */
  #replace(name: string, content: Buffer): void {
    writeSynced(this.#disk, this.#lockPath(name), content);
    this.#disk.rename(this.#lockPath(name), join(this.#gitDir, name));
    this.#held.delete(name);
  }

  #unlock(name: string): void {
    this.#held.delete(name);
    removeFile(this.#disk, this.#lockPath(name));
  }

  #lockPath(name: string): string {
    return join(this.#gitDir, `${name}.lock`);
  }

  #removeLocksBelow(folder: string): void {
    const atRoot = folder === this.#gitDir;
    for (const { name, isFolder } of listFolder(this.#disk, folder)) {
      if (atRoot && name !== "refs" && name !== `${PACKED_REFS}.lock`) continue;
      if (isFolder) this.#removeLocksBelow(join(folder, name));
      else if (name.endsWith(".lock")) removeFile(this.#disk, join(folder, name));
    }
    // Even with nothing removed: the fold that died may have removed a lock, unsynced.
    this.#syncFolder(folder);
  }

  #syncFolders(names: string[]): void {
    const folders = new Set<string>();
    for (const name of names) {
      for (let path = name; path !== "."; folders.add((path = dirname(path))));
    }
    for (const folder of folders) this.#syncFolder(join(this.#gitDir, folder));
  }

  /** Git may remove an empty folder at any moment. */
  #syncFolder(path: string): void {
    unlessMissing(() => this.#disk.syncFolder(path));
  }
}
