/** Works out what to ask a remote for. */

import { hasCode } from "../base/errors.ts";
import { firstParents } from "../store/objects/commit.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { contains } from "./merge/ancestry.ts";

/** Of a branch's latest commits every one is named, and of the rest ever fewer. */
const DENSE_HAVES = 16;

/**
 * Those of `theirs` that no ref here leads to. Merely having the commit is not enough: a killed
 * gc or sync can leave one without all that it names.
 */
export function lacking(store: Store, theirs: ReadonlyMap<string, Oid>): Map<string, Oid> {
  const ours = store.snapshot();
  const isHere = (name: string, tip: Oid) => {
    const own = ours.get(name);
    return own === tip || (own !== undefined && hasCommit(store, tip) && contains(store, own, tip));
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

function hasCommit(store: Store, oid: Oid): boolean {
  try {
    return store.read(oid).type === "commit";
  } catch (error) {
    if (hasCode(error, "DAMAGED")) return false;
    throw error;
  }
}
