/** How a proposal joins the queue, and how it leaves. Each function is part of a transaction. */

import type { Draft, RefReader } from "../../store/draft.ts";
import type { Store } from "../../store/store.ts";
import type { Branch } from "../branches.ts";
import { undoneDreams } from "../dreams/standing.ts";
import type { Conflict } from "../merge.ts";
import { memoryRef } from "../revisions.ts";
import { candidateOf, readSideBranch, type Candidate, type SideBranch } from "./candidate.ts";
import type { Proposal } from "./proposal.ts";
import { branchOff, mergeSide, SIDE_REFS, type MergeOptions } from "./side-branch.ts";
import { closeBranch } from "./verdicts.ts";

/** What becomes of a model's changes to shared memory. */
export const WRITE_MODES = ["review", "automatic", "off"] as const;
export type WriteMode = (typeof WRITE_MODES)[number];

const VERBS = { remember: "Remember", skill: "Draft a skill", revise: "Revise", forget: "Forget" };

/** Every project's, including those of dreams that have been undone. */
export function sideBranches(store: Store): SideBranch[] {
  return Array.from(store.snapshot().list(SIDE_REFS), ([ref, commit]) =>
    readSideBranch(store, ref.slice(SIDE_REFS.length), commit),
  );
}

/** Leaves out those of `project`'s undone dreams. They wait again if the undo is reverted. */
export function notWithdrawn(reader: RefReader, project: string, sides: SideBranch[]) {
  const times = sides.flatMap(({ tip }) => (tip.dream ? [Date.parse(tip.at)] : []));
  if (times.length === 0) return sides;
  const undone = undoneDreams(
    reader,
    project,
    times.reduce((a, b) => Math.min(a, b)),
  );
  return sides.filter(({ tip }) => !undone.has(tip.dream));
}

/** Gives `proposal` a branch off `base` and, unless it is to be reviewed, merges that if it can. */
export function enqueue(
  draft: Draft,
  base: Branch,
  { id, kind, note, change, origin }: Proposal,
  writeMode: WriteMode,
  time: number,
): Candidate {
  const summary = `${VERBS[kind]}: ${note.description}`;
  const cause = { kind: "propose", summary, ...origin, scope: note.scope } as const;
  const commit = branchOff(draft, base, [change], cause, time);
  draft.update(SIDE_REFS + id, { from: draft.ref(SIDE_REFS + id), to: commit });
  const side = readSideBranch(draft, id, commit);
  const outcome = writeMode === "automatic" ? approve(draft, origin.project, side, {}, time) : [];
  return Array.isArray(outcome) ? { ...candidateOf(draft, side), conflicts: outcome } : outcome;
}

/** `project` is the one that the candidate came from, or the one that has since taken that in. */
export function approve(
  draft: Draft,
  project: string,
  side: SideBranch,
  options: MergeOptions,
  time: number,
): Candidate | Conflict[] {
  const revision = mergeSide(draft, memoryRef(side.tip.scope, project), side.tip, options, time);
  if (Array.isArray(revision)) return revision;
  const verdict: Candidate = { ...candidateOf(draft, side), state: "approved", revision };
  closeBranch(draft, side, verdict, time);
  return verdict;
}

export function reject(draft: Draft, side: SideBranch, time: number): Candidate {
  const verdict: Candidate = { ...candidateOf(draft, side), state: "rejected" };
  closeBranch(draft, side, verdict, time);
  return verdict;
}
