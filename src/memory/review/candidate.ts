/** A side branch, as the person who reviews it sees it. */

import { readCommit } from "../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import { changesOf, isNoteChange, type Change } from "../changes.ts";
import type { Conflict } from "../merge.ts";
import type { Scope } from "../note.ts";
import { readRevision, type Revision } from "../revisions.ts";
import { kindOf, type Origin, type ProposalKind } from "./proposal.ts";

export interface Candidate {
  id: string;
  /** `dream` is a whole dream that could not be merged. */
  kind: ProposalKind | "dream";
  scope: Scope;
  description: string;
  /** The note as it would be or, for `forget`, as it is. */
  content: string;
  origin: Origin;
  created_at: string;
  changes: Change[];
  state: "waiting" | "approved" | "rejected";
  /** The merge, once it is approved. */
  revision: string | null;
  /** What stands in the way of approving it now. */
  conflicts: Conflict[];
}

/** A branch that is not merged yet. */
export interface SideBranch {
  id: string;
  tip: Revision;
  origin: Origin;
}

export function readSideBranch(reader: ObjectReader, id: string, commit: Oid): SideBranch {
  const { Project: project = "", Scope: scope, From: from } = readCommit(reader, commit).trailers;
  const tip = readRevision(reader, commit, scope as Scope);
  const { session, turn_id, dream } = tip;
  return { id, tip, origin: { project, session, turn_id, dream, ...(from && { from }) } };
}

export function candidateOf(reader: ObjectReader, { id, tip, origin }: SideBranch): Candidate {
  const changes = changesOf(reader, tip);
  const change = tip.kind === "propose" ? changes.find(isNoteChange) : undefined;
  const note = change?.after ?? change?.before;
  return {
    id,
    kind: change ? kindOf(change) : "dream",
    scope: tip.scope,
    description: note?.description ?? tip.summary,
    content: note?.content ?? tip.summary,
    origin,
    created_at: tip.at,
    changes,
    state: "waiting",
    revision: null,
    conflicts: [],
  };
}
