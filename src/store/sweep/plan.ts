/** Which files a sweep replaces, and in what order. */

import type { Disk } from "../disk/disk.ts";
import { OID_BYTES, type Oid } from "../objects/object.ts";
import { isMalformed } from "../packs/object-files.ts";
import type { PackReader } from "../packs/pack-reader.ts";
import { BUDGET_BYTES } from "../packs/repack.ts";

/** Files that are replaced in one step. */
export interface Group {
  packs: PackReader[];
  loose: ReadonlyMap<Oid, string>;
  /** About how much room its live objects will take. */
  liveBytes: number;
}

export interface SweepPlan {
  groups: Group[];
  /** Packs that stay as they are. */
  kept: PackReader[];
  doomed: Set<Oid>;
}

/** An object's row in a pack's index. */
const INDEX_ROW_BYTES = OID_BYTES + 8;
const TOLERATED_REPETITION = 0.05;

/** What each object takes in `pack` and its index. */
export function* sizesIn(pack: PackReader): Generator<[oid: Oid, bytes: number]> {
  const entries = pack.index.entries();
  for (const [row, { oid, offset }] of entries.entries())
    yield [oid, (entries[row + 1]?.offset ?? pack.size - OID_BYTES) - offset + INDEX_ROW_BYTES];
}

export function hasSoundIndex(pack: PackReader): boolean {
  try {
    pack.index.verified();
    return true;
  } catch (error) {
    if (!isMalformed(error)) throw error;
    return false;
  }
}

/** The packs of which much is also in a larger one, as after a restore into a store that has it. */
function repetitive(packs: readonly PackReader[]): Set<PackReader> {
  const seen = new Set<Oid>();
  const found = packs
    .toSorted((a, b) => b.size - a.size)
    .filter((pack) => {
      let repeated = 0;
      for (const [oid, bytes] of sizesIn(pack)) {
        if (seen.has(oid)) repeated += bytes;
        else seen.add(oid);
      }
      return repeated > pack.size * TOLERATED_REPETITION;
    });
  return new Set(found);
}

/** With `merge`, packs with nothing to drop are replaced too, if they are small or repeat others. */
export function planSweep(
  disk: Disk,
  files: Pick<Group, "packs" | "loose">,
  live: ReadonlySet<Oid>,
  merge: boolean,
): SweepPlan {
  const doomed = new Set<Oid>();
  const liveBytesOf = (sizes: Iterable<[Oid, number]>) => {
    let [liveBytes, isClean] = [0, true];
    for (const [oid, bytes] of sizes) {
      if (live.has(oid)) liveBytes += bytes;
      else isClean = !doomed.add(oid);
    }
    return { liveBytes, isClean };
  };

  const repeating = merge ? repetitive(files.packs) : undefined;
  const kept: PackReader[] = [];
  const groups: (Group & { isClean: boolean })[] = [];
  for (const pack of files.packs.toSorted((a, b) => a.size - b.size)) {
    const { liveBytes, ...found } = liveBytesOf(sizesIn(pack));
    // A pack that was found damaged is copied too, which leaves the damage behind or reports it.
    const isClean = found.isClean && !disk.stat(`${pack.path}.keep`) && !repeating?.has(pack);
    const last = groups.at(-1);
    if (isClean && !(merge && pack.size <= BUDGET_BYTES / 3)) kept.push(pack);
    else if (last && last.liveBytes + liveBytes <= BUDGET_BYTES) {
      last.packs.unshift(pack);
      last.liveBytes += liveBytes;
      last.isClean = false;
    } else groups.push({ packs: [pack], loose: new Map(), liveBytes, isClean });
  }
  if (files.loose.size > 0) {
    const sizes = Array.from(files.loose, ([oid, path]): [Oid, number] => [
      oid,
      disk.stat(path)?.size ?? 0,
    ]);
    groups.push({ packs: [], loose: files.loose, ...liveBytesOf(sizes), isClean: false });
  }
  return {
    // Those that need least room go first, and make room for the rest.
    groups: groups.filter(({ isClean }) => !isClean).sort((a, b) => a.liveBytes - b.liveBytes),
    kept: [...kept, ...groups.flatMap(({ isClean, packs }) => (isClean ? packs : []))],
    doomed,
  };
}
