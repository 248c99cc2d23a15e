/** Making a dream's work durable. Until this one transaction, a dream has changed nothing. */

import type { Draft } from "../../store/draft.ts";
import { readCommit } from "../../store/objects/commit.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import type { ObjectReader } from "../../store/objects/object.ts";
import type { Branch } from "../branches.ts";
import type { Change } from "../changes.ts";
import type { Conflict } from "../merge.ts";
import { readSideBranch, type Candidate } from "../review/candidate.ts";
import type { Origin, Proposal } from "../review/proposal.ts";
import { enqueue, type WriteMode } from "../review/queue.ts";
import { branchOff, mergeSide, SIDE_REFS } from "../review/side-branch.ts";
import type { Revision } from "../revisions.ts";

/** Something that a part proposed, or failed to. */
export interface Refusal {
  /** The part's name. */
  part: string;
  /** `null` if the model's output named none. */
  action: string | null;
  summary: string;
  reason: string;
}

export interface DreamWork {
  origin: Origin & { dream: string };
  summary: string;
  /** Memory as the dream saw it. */
  base: { project: Branch; user: Branch };
  /** Private notes and membership. */
  changes: Change[];
  proposals: Proposal[];
  rejected: Refusal[];
}

export interface DreamOutcome {
  /** The merge, unless the branch stays open. */
  revision: string | null;
  /** Why it stays open, if it does. */
  conflicts: Conflict[];
  candidates: Candidate[];
}

export function commitDream(
  draft: Draft,
  { origin, summary, base, changes, proposals, rejected }: DreamWork,
  writeMode: WriteMode,
  time: number,
): DreamOutcome {
  const attachment = rejected.map((refusal) => Buffer.from(jsonLine(refusal)));
  const cause = { kind: "reflect", summary, ...origin, scope: "project", attachment } as const;
  const commit = branchOff(draft, base.project, changes, cause, time);
  const { tip } = readSideBranch(draft, origin.dream, commit);
  const merged = mergeSide(draft, base.project.ref, tip, {}, time);
  const isHeld = Array.isArray(merged);
  if (isHeld) draft.update(SIDE_REFS + origin.dream, { from: undefined, to: commit });

  const candidates = proposals.map((proposal) => {
    const { ref, head, ...branch } = base[proposal.note.scope === "user" ? "user" : "project"];
    // What is proposed for an empty memory is new, so any later head serves as its base.
    return enqueue(
      draft,
      { ...branch, ref, head: head ?? draft.ref(ref) },
      proposal,
      writeMode,
      time,
    );
  });
  return { revision: isHeld ? null : merged, conflicts: isHeld ? merged : [], candidates };
}

/** What was refused in the dream that `revision` holds or merges. */
export function refusalsIn(reader: ObjectReader, { kind, revision, parents }: Revision): Refusal[] {
  const commit = kind === "dream" ? parents[1] : kind === "reflect" ? revision : undefined;
  const lines = commit ? Buffer.concat(readCommit(reader, commit).attachment ?? []).toString() : "";
  return lines.split("\n").flatMap((line) => (line ? [parseStored(line) as Refusal] : []));
}
