/** A dream or a candidate is one commit off a memory branch, and accepting it is a merge. */

import { oneLine } from "../../base/text.ts";
import { currentTree, treeOf } from "../../store/branch.ts";
import type { Draft } from "../../store/draft.ts";
import { readCommit } from "../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import type { Branch } from "../branches.ts";
import { changesOf, isPartChange, soleNote, treeWith, type Change } from "../changes.ts";
import { changedSince, tryMerge, type Conflict } from "../merge.ts";
import { subjectIn, type NoteChange } from "../notes.ts";
import { modesChanged } from "../parts/membership.ts";
import { commitRevision, writeRevision, type Cause, type Revision } from "../revisions.ts";

/** The branches that are not merged yet. No model is given anything from them. */
export const SIDE_REFS = "refs/heads/dreams/";

/** Which side of a conflict stands. */
export const SIDES = ["current", "proposed"] as const;
export type Side = (typeof SIDES)[number];

export interface MergeOptions {
  keep?: Side | undefined;
  maxParts?: number | undefined;
}

/** Writes the commit that makes `changes` to `base`, which is what their author saw of `live`. */
export function branchOff(
  draft: Draft,
  { ref: live, head: base, scope }: Branch,
  changes: readonly Change[],
  cause: Cause,
  time: number,
): Oid {
  // A merge needs a first parent, so memory that has none yet gets an empty one.
  if (!draft.ref(live)) {
    const start = { kind: "start", summary: `Begin the ${scope}'s memory` } as const;
    const tree = treeWith(draft, undefined, []);
    base = commitRevision(draft, live, { ...start, tree, parents: [] }, time);
  }
  const tree = treeWith(draft, treeOf(draft, base), changes);
  return writeRevision(draft, { ...cause, tree, parents: [base], note: soleNote(changes) }, time);
}

/** What merging `side` would change in the tree `live`. A conflict goes the way of `keep`. */
export function planMerge(
  reader: ObjectReader,
  live: Oid | undefined,
  side: Revision,
  keep?: Side,
): { changes: Change[]; conflicts: Conflict[] } {
  const movedModes = modesChanged(reader, treeOf(reader, side.parents[0]), live);
  // A pin guards a note from models. What a sync brings was written by someone who may.
  const heedsPins = !readCommit(reader, side.revision).trailers.From;
  const conflicts = new Map<string, Conflict>();
  const changes = changesOf(reader, side).flatMap((change): Change[] => {
    const outcome = !isPartChange(change)
      ? mergeInto(reader, live, change, heedsPins)
      : movedModes.includes(change.mode)
        ? { id: change.mode, reason: `The parts of ${change.mode} have changed since then.` }
        : change;
    if (!("reason" in outcome)) return [outcome];
    conflicts.set(outcome.id, outcome);
    return keep === "proposed" ? [change] : [];
  });
  return { changes, conflicts: [...conflicts.values()] };
}

/** Merges `side` into the branch `live`, unless there are conflicts and no side to `keep`. */
export function mergeSide(
  draft: Draft,
  live: string,
  side: Revision,
  { keep, maxParts }: MergeOptions,
  time: number,
): Oid | Conflict[] {
  const before = currentTree(draft, live);
  const { changes, conflicts } = planMerge(draft, before, side, keep);
  if (conflicts.length > 0 && !keep) return conflicts;
  const { session, turn_id, dream } = side;
  const cause: Cause =
    side.kind === "reflect"
      ? { kind: "dream", summary: `Merge ${dream ?? ""}: ${side.summary}` }
      : { kind: "approve", summary: `Accept "${oneLine(side.summary, 62)}"` };
  const merge = {
    tree: treeWith(draft, before, changes, maxParts),
    parents: [draft.ref(live), side.revision],
    note: soleNote(changes),
  };
  return commitRevision(draft, live, { ...cause, session, turn_id, dream, ...merge }, time);
}

function mergeInto(
  reader: ObjectReader,
  live: Oid | undefined,
  change: NoteChange,
  heedsPins: boolean,
): NoteChange | Conflict {
  const { id, before, after } = change;
  const current = subjectIn(reader, live, change);
  if (heedsPins && current?.pinned) return changedSince(id, "has been pinned");
  const outcome = tryMerge(id, before, after, current);
  return "note" in outcome ? { id, before: current, after: outcome.note } : outcome;
}
