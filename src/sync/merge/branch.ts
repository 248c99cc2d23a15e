/** Bringing another line of history into a branch, whatever the branch holds. */

import { hasCode } from "../../base/errors.ts";
import { compareText, oneLine } from "../../base/text.ts";
import { orderOf } from "../../memory/revisions.ts";
import { treeOf } from "../../store/branch.ts";
import { Draft } from "../../store/draft.ts";
import { readCommit } from "../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import { editTree } from "../../store/objects/tree.ts";
import { contains, diverge } from "./ancestry.ts";
import { branchName, type MergeReport } from "./report.ts";
import type { Findings, Rules } from "./rules.ts";
import { screen } from "./screening.ts";

/** Moves `ref` to a commit that has both its own history and `theirs`. */
export function takeInBranch(
  draft: Draft,
  rules: Rules,
  ref: string,
  theirs: Oid,
  report: MergeReport,
): Findings {
  const findings: Findings = { decided: [], contested: [] };
  const [ours, branch] = [draft.ref(ref), branchName(ref)];
  if (contains(draft, ours, theirs)) return findings;

  const { tip, malformed } = madeSound(draft, rules, theirs, ours);
  const isAhead = !ours || contains(draft, tip, ours);
  draft.update(ref, {
    from: ours,
    to: isAhead ? tip : mergeCommits(draft, rules, ours, tip, findings),
  });
  (!ours ? report.added : isAhead ? report.advanced : report.merged).push(branch);
  for (const path of malformed) report.set_aside.push({ branch, path: oneLine(path, 200) });
  for (const outcome of findings.decided) report.decided.push({ branch, outcome });
  return findings;
}

/** The same commit whichever of the two is ours: the older is its first parent, and it reads no clock. */
export function mergeCommits(draft: Draft, rules: Rules, a: Oid, b: Oid, findings: Findings): Oid {
  const parents = oldestFirst(draft, a, b);
  const [first, second] = parents;
  const { bases, only } = diverge(draft, first, second);
  if (bases.includes(first)) return second;
  if (bases.includes(second)) return first;

  // After a criss-cross, the base is what the same rules make of all the latest common commits.
  const [someBase, ...otherBases] = bases;
  const base =
    someBase &&
    otherBases.reduce(
      (merged, other) => mergeCommits(draft, rules, merged, other, { decided: [], contested: [] }),
      someBase,
    );
  const [older, newer] = [readCommit(draft, first), readCommit(draft, second)];
  const sides = { base: treeOf(draft, base), first: older.tree, second: newer.tree, only };
  const tree = editTree(draft, older.tree, rules.merge(draft, sides, findings));
  const subject = "Merge what two machines changed";
  return rules.commit(draft, { tree, parents, subject, time: timeOf(draft, ...parents) });
}

export function oldestFirst(reader: ObjectReader, a: Oid, b: Oid): [Oid, Oid] {
  const lead = orderOf(readCommit(reader, a)) - orderOf(readCommit(reader, b));
  return (lead || compareText(a, b)) < 0 ? [a, b] : [b, a];
}

/** The time for a commit that follows from these alone, and so must not depend on the clock. */
export function timeOf(reader: ObjectReader, ...commits: (Oid | undefined)[]): number {
  const times = commits.map((oid) =>
    oid ? orderOf({ ...readCommit(reader, oid), trailers: {} }) : 0,
  );
  return Math.max(0, ...times);
}

/** Runs `work` so that it leaves no trace if the branch turns out to be unreadable. */
export function orDefer(
  draft: Draft,
  ref: string,
  report: MergeReport,
  work: (draft: Draft) => void,
): void {
  const attempt = new Draft(draft);
  try {
    work(attempt);
    draft.absorb(attempt);
  } catch (error) {
    if (!hasCode(error, "DAMAGED") && !hasCode(error, "TOO_LARGE")) throw error;
    report.deferred.push({ branch: branchName(ref), reason: (error as Error).message });
  }
}

/** `theirs`, or a commit on it that puts right what is malformed. Its history is never rewritten. */
function madeSound(draft: Draft, rules: Rules, theirs: Oid, ours: Oid | undefined) {
  const [given, own] = [readCommit(draft, theirs).tree, treeOf(draft, ours)];
  const { tree: screened, malformed } = screen(draft, rules, given, own);
  const mends = [...(rules.mend?.(draft, screened, own) ?? [])];
  const tree = mends.length > 0 ? editTree(draft, screened, mends) : screened;
  if (tree === given) return { tip: theirs, malformed };
  const subject = "Put right what arrived malformed";
  const tip = rules.commit(draft, {
    tree,
    parents: [theirs],
    subject,
    time: timeOf(draft, theirs),
  });
  return { tip, malformed: [...malformed, ...mends.map(([path]) => path)] };
}
