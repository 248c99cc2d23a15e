import type { Disk } from "../disk/disk.ts";
import type { Layout } from "../layout.ts";
import type { Oid } from "../objects/object.ts";
import { looseObjects } from "../packs/loose-files.ts";
import { ObjectFiles } from "../packs/object-files.ts";
import { measure } from "./litter.ts";
import { hasSoundIndex, sizesIn } from "./plan.ts";

/** Sizes are in bytes on disk. */
export interface Space {
  /** Of one copy of each object outside the journal. */
  sizes: Map<Oid, number>;
  /** Of all their copies. */
  objects: number;
  journal: number;
  /** Of every file in the repository. */
  total: number;
}

export function spaceOf(disk: Disk, layout: Layout): Space {
  const sizes = new Map<Oid, number>();
  let objects = 0;
  const add = (oid: Oid, bytes: number) => {
    sizes.set(oid, bytes);
    objects += bytes;
  };
  for (const [oid, path] of looseObjects(disk, layout.objects))
    add(oid, disk.stat(path)?.size ?? 0);
  const files = new ObjectFiles(disk, layout.objects);
  try {
    files.rescan();
    for (const pack of files.packs.filter(hasSoundIndex))
      for (const [oid, bytes] of sizesIn(pack)) add(oid, bytes);
  } finally {
    files.close();
  }
  const journal = disk.stat(layout.journal)?.size ?? 0;
  return { sizes, objects, journal, total: measure(disk, layout.gitDir).bytes };
}
