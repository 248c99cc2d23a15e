import { dirname, join } from "node:path";
import { hasCode, unlessMissing } from "../../base/errors.ts";
import type { Disk, DiskFile, FolderEntry, OpenMode } from "./disk.ts";

export function withFile<T>(
  disk: Disk,
  path: string,
  mode: OpenMode,
  use: (file: DiskFile) => T,
): T {
  const file = disk.open(path, mode);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

export function readAll(file: DiskFile): Buffer {
  return file.read(0, file.stat().size);
}

export function readFile(disk: Disk, path: string): Buffer | undefined {
  // Asking first is several times cheaper than the error that opening a missing file throws.
  return disk.stat(path) && unlessMissing(() => withFile(disk, path, "read", readAll));
}

export function listFolder(disk: Disk, folder: string): FolderEntry[] {
  return unlessMissing(() => disk.list(folder)) ?? [];
}

export function removeFile(disk: Disk, path: string): void {
  unlessMissing(() => disk.remove(path));
}

/** Removes a folder and all below it. That is durable once its parent is synced. */
export function removeTree(disk: Disk, folder: string): void {
  for (const { name, isFolder } of listFolder(disk, folder))
    (isFolder ? removeTree : removeFile)(disk, join(folder, name));
  unlessMissing(() => disk.removeFolder(folder));
}

/** Makes `path` hold `data` durably. Its name still needs its folder synced. */
export function writeSynced(disk: Disk, path: string, data: Uint8Array): void {
  withFile(disk, path, "replace", (file) => {
    file.write(0, data);
    file.sync();
  });
}

/** Replaces `path` atomically and durably. The caller is the only writer of that path. */
export function replaceFile(disk: Disk, path: string, data: Uint8Array): void {
  const temporary = `${path}.new`;
  writeSynced(disk, temporary, data);
  disk.rename(temporary, path);
  disk.syncFolder(dirname(path));
}

/** Makes `path` and any folders missing above it, each durably. */
export function ensureFolder(disk: Disk, path: string): void {
  if (disk.stat(path)) return;
  ensureFolder(disk, dirname(path));
  try {
    disk.makeFolder(path);
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  }
  disk.syncFolder(dirname(path));
}
