/** Merging a branch of memory, and putting what lost to the user. */

import type { Scope } from "../../../memory/note.ts";
import { commitRevision, memoryRef } from "../../../memory/revisions.ts";
import type { Draft } from "../../../store/draft.ts";
import { readCommit } from "../../../store/objects/commit.ts";
import type { Oid } from "../../../store/objects/object.ts";
import { contains } from "../ancestry.ts";
import { mergeCommits, takeInBranch, timeOf } from "../branch.ts";
import { branchName, type MergeReport } from "../report.ts";
import type { Findings } from "../rules.ts";
import { putToReview } from "./candidates.ts";
import { memoryRules } from "./rules.ts";

/** For the user's memory, `project` is `user`, whose state branch then gets the verdicts. */
export function takeInMemory(
  draft: Draft,
  scope: Scope,
  project: string,
  theirs: Oid,
  report: MergeReport,
): void {
  const findings = takeInBranch(
    draft,
    memoryRules(scope),
    memoryRef(scope, project),
    theirs,
    report,
  );
  review(draft, memoryRef(scope, project), project, findings, report);
}

/** Brings `host` whatever it lacks of the memory of `project`, which was merged into it. */
export function carryMemory(
  draft: Draft,
  project: string,
  host: string,
  report: MergeReport,
): void {
  for (const scope of ["project", "parts"] as const) {
    const ref = memoryRef(scope, host);
    const [ours, theirs] = [draft.ref(ref), draft.ref(memoryRef(scope, project))];
    if (!theirs || contains(draft, ours, theirs)) continue;
    const findings: Findings = { decided: [], contested: [] };
    const { tree } = readCommit(
      draft,
      ours ? mergeCommits(draft, memoryRules(scope), ours, theirs, findings) : theirs,
    );
    const link = { kind: "link", summary: `Take in the notes of project ${project}` } as const;
    commitRevision(
      draft,
      ref,
      { ...link, tree, parents: [ours, theirs] },
      timeOf(draft, ours, theirs),
    );
    for (const outcome of findings.decided)
      report.decided.push({ branch: branchName(ref), outcome });
    review(draft, ref, host, findings, report);
  }
}

function review(
  draft: Draft,
  ref: string,
  project: string,
  { contested }: Findings,
  report: MergeReport,
): void {
  const time = timeOf(draft, draft.ref(ref));
  for (const change of contested)
    putToReview(draft, { project, change, from: "conflict", time }, report);
}
