/** Reads git's files of refs, whatever state they are in. */

import { join } from "node:path";
import type { Disk } from "../disk/disk.ts";
import { readFile } from "../disk/files.ts";
import { isOid, type Oid } from "../objects/object.ts";
import { RefFiles } from "../refs/ref-files.ts";

export interface SalvagedRefs {
  values: Map<string, Oid>;
  /** What stands in place of an id. `values` may have an older value from `packed-refs`. */
  garbled: Map<string, string>;
  /** For each damaged file, by its path in the repository, what is wrong. */
  faults: Map<string, string>;
}

/** What git accepts, which is more than reverie writes. */
export function isRefName(name: string): boolean {
  return /^refs\/[!-~\x80-\uffff]+$/.test(name) && !/[~^:?*[\\]|\.\.|\/[/.]|@\{|[/.]$/.test(name);
}

export function salvageRefs(disk: Disk, gitDir: string): SalvagedRefs {
  const refs: SalvagedRefs = { values: new Map(), garbled: new Map(), faults: new Map() };
  // Loose refs first, as every reader must.
  const loose = new RefFiles(disk, gitDir)
    .looseNames("refs/")
    .map((name) => [name, readFile(disk, join(gitDir, name))?.toString().trimEnd()] as const);
  readPacked(readFile(disk, join(gitDir, "packed-refs"))?.toString("latin1") ?? "", refs);
  for (const [name, text] of loose) {
    if (text === undefined || text.startsWith("ref: ")) continue;
    if (isOid(text)) {
      refs.values.set(name, text);
      refs.garbled.delete(name);
    } else {
      refs.garbled.set(name, text);
      refs.faults.set(name, text === "" ? "it is empty" : "it names no object");
    }
  }
  return refs;
}

function readPacked(text: string, { values, garbled, faults }: SalvagedRefs): void {
  const fault = (what: string) => faults.has("packed-refs") || faults.set("packed-refs", what);
  if (text !== "" && !text.endsWith("\n")) fault("it is cut short");
  let last = "";
  const lines = text.split("\n");
  for (const [row, line] of lines.entries()) {
    if (row === 0 && /^# pack-refs with:[ a-z-]*$/.test(line)) continue;
    if (line === "" && row === lines.length - 1) continue;
    if (/^\^[0-9a-f]{40}$/.test(line)) continue;
    // A damaged line break joins two lines.
    const pieces = line.split(/.(?=[0-9a-f]{40} refs\/)/s);
    for (const piece of pieces) {
      const [value, name] = [piece.slice(0, 40), piece.slice(41)];
      if (pieces.length > 1 || !isOid(value) || piece[40] !== " " || !isRefName(name))
        fault(`line ${row + 1} is garbled`);
      else if (name <= last) fault(`line ${row + 1} is out of order`);
      // The last name of a file that is cut short may be only the start of one.
      if (name === "" || row === lines.length - 1) continue;
      if (isOid(value)) values.set(name, value);
      else if (isRefName(name)) garbled.set(name, value);
      last = name;
    }
  }
}
