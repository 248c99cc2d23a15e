/**
 * A backup that is killed leaves a hidden copy of the store, which no purge would reach. So each
 * holds the kernel's lock on its temporary file, and removes those beside it that nobody holds.
 */

import { dirname, join } from "node:path";
import { temporaryBeside, writeOutputFile } from "../../base/output-file.ts";
import type { DiskFile } from "../../store/disk/disk.ts";
import { withFile } from "../../store/disk/files.ts";
import { nodeDisk as disk } from "../../store/disk/node-disk.ts";

const PREFIX = ".reverie-backup-";

export async function writeBackupFile(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  removeAbandoned(dirname(path));
  const temporary = temporaryBeside(path, PREFIX);
  const held: DiskFile[] = [];
  async function* onceLocked() {
    const file = disk.open(temporary, "read");
    held.push(file);
    ifAllowed(() => file.tryLock("shared"));
    yield* chunks;
  }
  try {
    await writeOutputFile(path, onceLocked(), { isPrivate: true, temporary });
  } finally {
    for (const file of held) file.close();
  }
}

function removeAbandoned(folder: string): void {
  for (const { name } of ifAllowed(() => disk.list(folder)) ?? []) {
    if (!name.startsWith(PREFIX) || !/^[0-9a-f]+\.tmp$/.test(name.slice(PREFIX.length))) continue;
    const path = join(folder, name);
    // An empty one may not be locked yet.
    const isAbandoned = (file: DiskFile) => file.stat().size > 0 && file.tryLock("exclusive");
    ifAllowed(() => {
      if (withFile(disk, path, "update", isAbandoned)) disk.remove(path);
    });
  }
}

/** Another user's file, or a disk without locks, is no reason for a backup to fail. */
function ifAllowed<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}
