/**
 * The store's only way to the file system, so that tests can put a simulated disk in its place.
 *
 * Calls are synchronous: each is short, and a hop through the thread pool would cost as much as
 * the sync that it waits for. Failures are thrown as Node throws them, with `code` and `errno`.
 * Nothing survives a power loss until it is synced: a file's bytes by {@link DiskFile.sync}, and
 * its name by {@link Disk.syncFolder}.
 */
export interface Disk {
  open(path: string, mode: OpenMode): DiskFile;
  /** `undefined` when nothing is there. */
  stat(path: string): FileStat | undefined;
  list(folder: string): FolderEntry[];
  /** Makes one folder, private to its owner. Fails with `EEXIST` if it is there. */
  makeFolder(path: string): void;
  rename(from: string, to: string): void;
  remove(path: string): void;
  /** It must be empty. */
  removeFolder(path: string): void;
  syncFolder(path: string): void;
  /** How much more this user may write to the file system that `path` is on. */
  freeBytes(path: string): number;
}

/**
 * `read` and `update` need the file to exist and `create` needs it not to. `ensure` makes it if
 * need be, and `replace` empties it too. All but `read` can write.
 */
export type OpenMode = "read" | "update" | "create" | "ensure" | "replace";

export interface DiskFile {
  /** Fewer than `length` bytes only at the end of the file. */
  read(position: number, length: number): Buffer;
  write(position: number, data: Uint8Array): void;
  sync(): void;
  stat(): FileStat;
  /** Takes the kernel's lock on this open file, which ends with the process at the latest. */
  tryLock(mode: LockMode): boolean;
  unlock(): void;
  close(): void;
}

export type LockMode = "exclusive" | "shared";

export interface FileStat {
  /** Tells files apart for as long as one of them is open. */
  readonly inode: bigint;
  readonly size: number;
  readonly modifiedMs: number;
}

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}
