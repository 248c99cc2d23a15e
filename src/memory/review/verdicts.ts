/** What became of each candidate, kept on the state branch of the project that it came from. */

import { readState, STATE_REFS, writeState } from "../../projects/state-branch.ts";
import { treeOf } from "../../store/branch.ts";
import type { Draft, RefReader } from "../../store/draft.ts";
import { readCommit } from "../../store/objects/commit.ts";
import { parseStored } from "../../store/objects/json.ts";
import { readAs } from "../../store/objects/object.ts";
import { findPath, walkFiles } from "../../store/objects/tree.ts";
import type { Store } from "../../store/store.ts";
import { bareOf, startsId } from "../../base/ids.ts";
import { isNoteChange } from "../changes.ts";
import { orderOf } from "../revisions.ts";
import { readSideBranch, type Candidate, type SideBranch } from "./candidate.ts";
import { digestOf } from "./proposal.ts";
import { SIDE_REFS } from "./side-branch.ts";

/** A rejected `user` note is remembered on this branch, for every project. */
const EVERY_PROJECT = "user";

/** Records the candidate's `state`, and deletes its branch. */
export function closeBranch(draft: Draft, side: SideBranch, verdict: Candidate, time: number) {
  const { id, state, scope, kind, origin, changes } = verdict;
  const message = { subject: `${state === "approved" ? "Approve" : "Reject"} ${id}`, time };
  draft.update(SIDE_REFS + id, { from: side.tip.revision, to: undefined });
  writeState(draft, origin.project, { [verdictPath(id)]: verdict }, message);

  const change = changes.find(isNoteChange);
  if (state === "approved" || kind === "dream" || !change) return;
  const holder = scope === "user" ? EVERY_PROJECT : origin.project;
  writeState(draft, holder, { [rejectionPath(digestOf(change))]: id }, message);
}

/** Deletes a branch with no verdict. A mark keeps a sync from bringing that commit back. */
export function withdrawBranch(draft: Draft, id: string, time: number): void {
  const commit = draft.ref(SIDE_REFS + id);
  if (!commit) return;
  const mark = { [withdrawalPath(id)]: orderOf(readCommit(draft, commit)) };
  const { project } = readSideBranch(draft, id, commit).origin;
  draft.update(SIDE_REFS + id, { from: commit, to: undefined });
  writeState(draft, project, mark, { subject: `Withdraw ${id}`, time });
}

/** Whether it has had a verdict or been withdrawn. One that is proposed anew after that waits. */
export function isSettled(reader: RefReader, { id, tip, origin }: SideBranch): boolean {
  if (verdictOn(reader, origin.project, id)) return true;
  const withdrawn = readState(reader, origin.project, withdrawalPath(id)) as number | undefined;
  return withdrawn !== undefined && orderOf(readCommit(reader, tip.revision)) <= withdrawn;
}

export function verdictOn(reader: RefReader, project: string, id: string): Candidate | undefined {
  return readState(reader, project, verdictPath(id)) as Candidate | undefined;
}

/** From every project, the verdicts on the candidates whose ids `selector` starts. */
export function verdictsMatching(store: Store, selector: string): Candidate[] {
  const folder = ["verdicts", ...Array.from(bareOf(selector).slice(0, 2))].join("/");
  return [...store.snapshot().list(STATE_REFS).values()].flatMap((head) =>
    [...walkFiles(store, findPath(store, treeOf(store, head), folder))]
      .filter(([path]) => startsId(/\w+(?=\.json$)/.exec(path)?.[0] ?? "", selector))
      .map(([, blob]) => parseStored(readAs(store, blob, "blob")) as Candidate),
  );
}

export function wasRejected(reader: RefReader, projects: string[], digest: string): boolean {
  return [...projects, EVERY_PROJECT].some((id) => readState(reader, id, rejectionPath(digest)));
}

export function verdictPath(id: string): string {
  const bare = bareOf(id);
  return `verdicts/${bare.charAt(0)}/${bare.charAt(1)}/${id}.json`;
}

export function withdrawalPath(id: string): string {
  return `withdrawn/${bareOf(id).charAt(0)}/${id}.json`;
}

function rejectionPath(digest: string): string {
  return `rejected/${digest.slice(0, 2)}/${digest}.json`;
}
