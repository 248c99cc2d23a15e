import { dirname, join } from "node:path";
import { hasCode } from "../base/errors.ts";
import type { Disk } from "./disk/disk.ts";
import { ensureFolder, readFile, replaceFile } from "./disk/files.ts";
import { META_REF } from "./format.ts";
import { Journal } from "./journal/journal.ts";

/** Where things are in `store.git`. What git does not know of is in one folder, `reverie`. */
export function layoutOf(gitDir: string) {
  const own = join(gitDir, "reverie");
  return {
    gitDir,
    objects: join(gitDir, "objects"),
    journal: join(own, "journal"),
    roll: join(own, "branches"),
    refWriteMarker: join(own, "writing-refs"),
    sweepNotice: join(own, "sweep"),
    /** Has a folder for each job, which is in use only while the lock of that name is held. */
    scratch: join(own, "tmp"),
    claims: join(own, "claims"),
    /** What a repair has set aside. */
    setAside: join(own, "damaged"),
    lock: (name: string) => join(own, "locks", name),
  };
}

export type Layout = ReturnType<typeof layoutOf>;

const BARE_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n";
/** Git cannot see the journal, so it must not prune objects that only the journal refers to. */
const PRECIOUS_CONFIG = "[extensions]\n\tpreciousObjects = true\n";

/**
 * Makes whatever is missing of a repository to write to: all of it at first, the journal and one
 * setting in a mirror. Call it under the journal lock.
 */
export function prepareRepository(disk: Disk, { gitDir, objects, journal }: Layout): void {
  const config = readFile(disk, join(gitDir, "config"))?.toString() ?? BARE_CONFIG;
  if (!/^\s*preciousObjects\s*=\s*true\s*$/im.test(config)) {
    replaceFile(
      disk,
      join(gitDir, "config"),
      Buffer.from(`${config.trimEnd()}\n${PRECIOUS_CONFIG}`),
    );
  }
  for (const folder of [join(objects, "pack"), join(gitDir, "refs")]) ensureFolder(disk, folder);
  if (!disk.stat(join(gitDir, "HEAD"))) {
    replaceFile(disk, join(gitDir, "HEAD"), Buffer.from(`ref: ${META_REF}\n`));
  }
  if (disk.stat(journal)) return;

  // Another process may have made these folders and not synced them yet. The journal comes last,
  // so that finding it proves that all the rest is durable.
  const home = dirname(gitDir);
  for (const folder of [objects, gitDir, home]) disk.syncFolder(folder);
  try {
    disk.syncFolder(dirname(home));
  } catch (error) {
    // The folder above the home need not be ours to read.
    if (!hasCode(error, "EACCES")) throw error;
  }
  Journal.start(disk, journal);
}
