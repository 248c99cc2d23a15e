/**
 * The names of the branches of memory and state that folds have written. Git keeps no trace of a ref
 * whose file vanishes, and these branches do not say in their commits whose they are.
 */

import type { Disk } from "../disk/disk.ts";
import { readFile, replaceFile } from "../disk/files.ts";
import type { Oid } from "../objects/object.ts";

const ON_ROLL = /^refs\/heads\/(memory|parts|state)\/\w+$/;

export function readRoll(disk: Disk, path: string): string[] {
  const lines = readFile(disk, path)?.toString().split("\n") ?? [];
  return lines.filter((name) => ON_ROLL.test(name));
}

/** Call it under the fold lock, while the journal still holds `refs`. */
export function updateRoll(disk: Disk, path: string, refs: ReadonlyMap<string, Oid | null>): void {
  const moved = [...refs].filter(([name]) => ON_ROLL.test(name));
  if (moved.length === 0) return;
  const roll = new Set(readRoll(disk, path));
  if (moved.every(([name, oid]) => roll.has(name) === (oid !== null))) return;
  for (const [name, oid] of moved) {
    if (oid) roll.add(name);
    else roll.delete(name);
  }
  replaceFile(disk, path, Buffer.from([...roll].map((name) => `${name}\n`).join("")));
}
