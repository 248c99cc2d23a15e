/** Of all that differs between two scans, what can be put down to the command between them. */

import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import {
  changesIn,
  CHECKPOINT_REFS,
  checkpointsFrom,
  checkpointsOf,
  type Checkpoint,
} from "./checkpoints.ts";
import { changesBetween, involvesFile, keyOf, type PathChange } from "./entries.ts";
import { ancestorsOf, type RawPath } from "./paths.ts";
import type { Snapshot } from "./scan/snapshot.ts";

/** The end of every session's chain, to tell later what the others did meanwhile. */
export type Chains = ReadonlyMap<string, Oid>;

export function chainsIn(store: Store): Chains {
  return store.snapshot().list(CHECKPOINT_REFS);
}

/**
 * Leaves out what the first scan skipped: a file that was ignored before and is not now is not new.
 * One that only the second skipped counts as deleted, so that a rewind still has what it held.
 * It also leaves out just what another session wrote, and contests whatever else both touched.
 */
export function attribute(
  store: Store,
  before: Snapshot,
  after: Oid | undefined,
  others: Checkpoint[],
): { changes: PathChange[]; contested: RawPath[] } {
  const unknown = new Set(before.skipped.map(({ path }) => path));
  const theirs = new Map<RawPath, PathChange & { isCertain: boolean }>();
  for (const other of others) {
    for (const change of changesIn(store, other)) {
      const earlier = theirs.get(change.path);
      const isCertain = other.by !== "scan" && (earlier?.isCertain ?? true);
      theirs.set(change.path, { ...change, before: (earlier ?? change).before, isCertain });
    }
  }

  const contested: RawPath[] = [];
  const changes = [...changesBetween(store, before.tree, after)].filter((change) => {
    const { path } = change;
    if ([...ancestorsOf(path), path].some((part) => unknown.has(part))) return false;
    const their = theirs.get(path);
    // A folder holds nothing to lose, and what is in it must be able to hang from it.
    if (!their || !involvesFile(change)) return true;
    const isSame =
      keyOf(their.before) === keyOf(change.before) && keyOf(their.after) === keyOf(change.after);
    if (their.isCertain && isSame) return false;
    contested.push(path);
    return true;
  });
  return { changes, contested };
}

/** Whether another of the `driven` sessions has a command running in `root`. */
export function isShared(store: Store, driven: string[], { session, root }: Checkpoint): boolean {
  return driven.some((other) => {
    const [latest] = other === session ? [] : checkpointsOf(store, other);
    return latest?.skipped !== undefined && latest.session === other && latest.root === root;
  });
}

/**
 * What other sessions have finished doing in `root` since `earlier`, oldest first. That is unknown
 * if a checkpoint that was then the last has since been replaced and dropped.
 */
export function othersSince(
  store: Store,
  earlier: Chains,
  { session, root }: Checkpoint,
): Checkpoint[] | undefined {
  const found = new Map<string, Checkpoint>();
  for (const [ref, head] of chainsIn(store)) {
    if (ref === CHECKPOINT_REFS + session || earlier.get(ref) === head) continue;
    const last = earlier.get(ref);
    if (last && !store.has(last)) return undefined;
    const [known] = checkpointsFrom(store, last);
    for (const checkpoint of checkpointsFrom(store, head)) {
      // A new fork's chain goes on into older work.
      if (checkpoint.commit === known?.commit || CHECKPOINT_REFS + checkpoint.session !== ref)
        break;
      if (checkpoint.root === root && !checkpoint.isVoid) found.set(checkpoint.id, checkpoint);
      if (checkpoint.id === known?.id) break;
    }
  }
  return [...found.values()].reverse();
}
