/** Finds the loose objects that stock git leaves. reverie writes none. */

import { basename, join } from "node:path";
import type { Disk } from "../disk/disk.ts";
import { listFolder } from "../disk/files.ts";
import { isOid, type Oid } from "../objects/object.ts";

/** The path of each, by its id. */
export function looseObjects(disk: Disk, objects: string): Map<Oid, string> {
  const found = new Map<Oid, string>();
  for (const folder of looseFolders(disk, objects)) {
    for (const { name } of listFolder(disk, folder)) {
      const oid = basename(folder) + name;
      if (isOid(oid)) found.set(oid, join(folder, name));
    }
  }
  return found;
}

export function looseFolders(disk: Disk, objects: string): string[] {
  return listFolder(disk, objects).flatMap(({ name, isFolder }) =>
    isFolder && /^[0-9a-f]{2}$/.test(name) ? [join(objects, name)] : [],
  );
}
