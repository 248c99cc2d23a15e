/** The candidates that a sync makes, and those that it carries. */

import { hash } from "node:crypto";
import { shortId } from "../../../base/ids.ts";
import { branchOf } from "../../../memory/branches.ts";
import { changesOf, isNoteChange } from "../../../memory/changes.ts";
import { SCOPES } from "../../../memory/note.ts";
import { subjectIn, type NoteChange } from "../../../memory/notes.ts";
import { readSideBranch, type SideBranch } from "../../../memory/review/candidate.ts";
import { digestOf, kindOf } from "../../../memory/review/proposal.ts";
import { enqueue } from "../../../memory/review/queue.ts";
import { SIDE_REFS } from "../../../memory/review/side-branch.ts";
import { isSettled, verdictOn, withdrawBranch } from "../../../memory/review/verdicts.ts";
import { Registry } from "../../../projects/registry.ts";
import { STATE_REFS } from "../../../projects/state-branch.ts";
import { treeOf } from "../../../store/branch.ts";
import type { Draft, RefReader } from "../../../store/draft.ts";
import { readCommit, writeCommit } from "../../../store/objects/commit.ts";
import { jsonLine } from "../../../store/objects/json.ts";
import type { Oid } from "../../../store/objects/object.ts";
import { contains } from "../ancestry.ts";
import { oldestFirst, timeOf } from "../branch.ts";
import { branchName, type MergeReport } from "../report.ts";
import { screen } from "../screening.ts";
import { isWordedAlike } from "./notes.ts";
import { memoryRules } from "./rules.ts";

interface Question {
  project: string;
  /** From what memory holds now. */
  change: NoteChange;
  /** `conflict`, or the home that shared it. */
  from: string;
  time: number;
}

/** The same on every machine, so that one verdict holds for all. */
export function candidateId(project: string, ...identity: unknown[]): string {
  return shortId("cand", hash("sha256", jsonLine([project, identity]), "buffer"));
}

/** Does nothing if the same candidate waits or has had a verdict. */
export function putToReview(
  draft: Draft,
  { project, change, from, time }: Question,
  report: MergeReport,
  // A wording can lose more than once, and is then asked about again.
  id = candidateId(project, change, time),
): void {
  const note = change.after ?? change.before;
  if (!note || draft.ref(SIDE_REFS + id) || verdictOn(draft, project, id)) return;
  const { session, turn_id } = note.source;
  const origin = { project, session, turn_id, dream: null, from };
  const proposal = { id, digest: digestOf(change), kind: kindOf(change), note, change, origin };
  enqueue(draft, branchOf(draft, project, note.scope), proposal, "review", time);
  const cause = from === "conflict" ? "conflict" : "shared";
  report.candidates.push({ id, cause, description: note.description });
}

/** A candidate or dream that waits on the other side waits here too, unless it is settled. */
export function takeInSideBranch(
  draft: Draft,
  ref: string,
  theirs: Oid,
  report: MergeReport,
): void {
  const [ours, branch] = [draft.ref(ref), branchName(ref)];
  if (ours === theirs) return;
  const side = sideBranchAt(draft, ref, theirs);
  if (side && isSettled(draft, side)) return;
  const { tree, parents } = readCommit(draft, theirs);
  if (
    !side ||
    screen(draft, memoryRules(side.tip.scope), tree, treeOf(draft, parents[0])).malformed.length > 0
  ) {
    report.deferred.push({ branch, reason: "It is not a well-formed candidate or dream." });
    return;
  }
  if (contains(draft, ours, theirs)) return;
  const isAhead = !ours || contains(draft, theirs, ours);
  draft.update(ref, { from: ours, to: isAhead ? theirs : joinTwins(draft, ours, theirs) });
  (!ours ? report.added : isAhead ? report.advanced : report.merged).push(branch);
}

/** Closes those of `refs` that were settled elsewhere, and what a sync asked that is now moot. */
export function closeSettled(draft: Draft, refs: Iterable<string>): void {
  const registry = new Registry(draft);
  for (const ref of refs) {
    const commit = draft.ref(ref);
    const side = commit && sideBranchAt(draft, ref, commit);
    if (!side) continue;
    const { id, tip, origin } = side;
    if (isSettled(draft, side)) draft.update(ref, { from: commit, to: undefined });
    else if (origin.from) {
      const { tree } = branchOf(draft, registry.current(origin.project), tip.scope);
      const isDone = (change: NoteChange) =>
        isWordedAlike(subjectIn(draft, tree, change), change.after);
      if (changesOf(draft, tip).filter(isNoteChange).every(isDone))
        withdrawBranch(draft, id, timeOf(draft, draft.ref(STATE_REFS + origin.project)));
    }
  }
}

/** Nothing, unless the commit says what it is and where it is to go. */
export function sideBranchAt(reader: RefReader, ref: string, commit: Oid): SideBranch | undefined {
  const side = readSideBranch(reader, ref.slice(SIDE_REFS.length), commit);
  const { tip, origin } = side;
  const isKnown = SCOPES.includes(tip.scope) && (tip.kind === "propose" || tip.kind === "reflect");
  return isKnown && /^\w{1,64}$/.test(origin.project) ? side : undefined;
}

/**
 * Two machines made the same candidate. The later commit stands, with both as further parents, so
 * that no remote has to be forced.
 */
function joinTwins(draft: Draft, a: Oid, b: Oid): Oid {
  const twins = oldestFirst(draft, a, b);
  const later = readCommit(draft, twins[1]);
  const empty = { tree: draft.write("tree", Buffer.alloc(0)), parents: [], trailers: {} };
  const base = later.parents[0] ?? writeCommit(draft, { ...empty, time: 0, subject: "Begin" });
  return writeCommit(draft, { ...later, parents: [...new Set([base, ...twins])] });
}
