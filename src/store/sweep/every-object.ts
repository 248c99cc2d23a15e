import { messageOf } from "../../base/errors.ts";
import { Pace } from "../../base/pace.ts";
import type { Disk } from "../disk/disk.ts";
import { readFile } from "../disk/files.ts";
import type { Layout } from "../layout.ts";
import { decodeLoose } from "../objects/loose.ts";
import { hashObject, type GitObject, type Oid } from "../objects/object.ts";
import { looseObjects } from "../packs/loose-files.ts";
import { isMalformed, ObjectFiles } from "../packs/object-files.ts";
import type { IndexEntry } from "../packs/pack-index.ts";

/** One copy of an object, from the file `path`. A problem with no `oid` hides a whole pack. */
export type StoredObject = { path: string } & (
  { oid: Oid; object: GitObject } | { oid: Oid | undefined; problem: string }
);

/**
 * Every copy of every object, reachable or not, checked against its id. Objects only ever move from
 * the journal and loose files into packs, so in this order none that stays in the store is missed.
 */
export async function* everyObject(
  disk: Disk,
  layout: Layout,
  journalled: ReadonlyMap<Oid, GitObject> | undefined,
  signal?: AbortSignal,
): AsyncGenerator<StoredObject> {
  const pace = new Pace(signal);
  for (const stored of copies(disk, layout, journalled)) {
    if (pace.isDue) await pace.breathe();
    yield stored;
  }
}

function* copies(
  disk: Disk,
  layout: Layout,
  journalled: ReadonlyMap<Oid, GitObject> | undefined,
): Generator<StoredObject> {
  for (const [oid, object] of journalled ?? []) yield checked(layout.journal, oid, () => object);
  for (const [oid, path] of looseObjects(disk, layout.objects)) {
    const file = readFile(disk, path);
    if (file) yield checked(path, oid, () => decodeLoose(file));
  }
  const files = new ObjectFiles(disk, layout.objects);
  try {
    while (files.rescan());
    for (const problem of files.unreadable)
      yield { path: files.packFolder, oid: undefined, problem };
    for (const pack of files.packs) {
      let entries: IndexEntry[] = [];
      try {
        entries = pack.index.entries();
      } catch (error) {
        if (!isMalformed(error)) throw error;
        yield { path: `${pack.path}.idx`, oid: undefined, problem: messageOf(error) };
      }
      for (const { oid, offset } of entries)
        yield checked(`${pack.path}.pack`, oid, () => pack.readAt(offset));
    }
  } finally {
    files.close();
  }
}

function checked(path: string, oid: Oid, read: () => GitObject): StoredObject {
  try {
    const object = read();
    if (hashObject(object) === oid) return { path, oid, object };
    return { path, oid, problem: "it does not match its id" };
  } catch (error) {
    if (!isMalformed(error)) throw error;
    return { path, oid, problem: messageOf(error) };
  }
}
