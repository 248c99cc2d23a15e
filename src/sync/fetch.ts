/** Works out what to ask a remote for. */

import { hasCode } from "../base/errors.ts";
import { META_REF } from "../store/format.ts";
import { firstParents } from "../store/objects/commit.ts";
import { damaged, type Oid } from "../store/objects/object.ts";
import { walkObjects } from "../store/objects/walk.ts";
import type { Store } from "../store/store.ts";
import { readTombstones } from "../store/tombstones.ts";
import { contains } from "./merge/ancestry.ts";

/** Of a branch's latest commits every one is named, and of the rest ever fewer. */
const DENSE_HAVES = 16;

/**
 * Those of `theirs` that are not here in full. Merely having the commit is not enough: a killed gc
 * or sync can leave one without all that it names.
 */
export function lacking(store: Store, theirs: ReadonlyMap<string, Oid>): Map<string, Oid> {
  const ours = store.snapshot();
  // What no branch leads to may be the very thing that was purged, so it has to arrive again.
  const mayReuse = readTombstones(store).length === 0;
  let whole = new Set<Oid>();
  const isHere = (name: string, tip: Oid) => {
    const own = ours.get(name);
    if (own === tip) return true;
    if (!store.has(tip)) return false;
    try {
      if (contains(store, own, tip)) return true;
      if (!mayReuse && name !== META_REF) return false;
      // It was fetched before and not taken in, as another project's session is.
      for (const [oid, wasRead] of walkObjects(store, [tip], whole))
        if (!wasRead && !store.has(oid)) throw damaged(`object ${oid} is missing`);
      return true;
    } catch (error) {
      if (!hasCode(error, "DAMAGED")) throw error;
      whole = new Set();
      return false;
    }
  };
  return new Map([...theirs].filter(([name, tip]) => !isHere(name, tip)));
}

/** Commits here that the remote may have too. None is of a branch that is not among `theirs`. */
export function inCommon(
  store: Store,
  theirs: ReadonlyMap<string, Oid>,
  wants: ReadonlyMap<string, Oid>,
): Set<Oid> {
  const ours = store.snapshot();
  const haves = new Set<Oid>();
  for (const [name, tip] of theirs) {
    if (!wants.has(name)) {
      haves.add(tip);
      continue;
    }
    let [depth, due] = [0, 0];
    for (const [oid] of firstParents(store, ours.get(name))) {
      if (depth++ < due) continue;
      haves.add(oid);
      due = depth < DENSE_HAVES ? depth : depth * 1.5;
    }
  }
  return haves;
}
