/** Undoing in memory is always one more revision. */

import { ReverieError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import type { Oid } from "../store/objects/object.ts";
import { branchOf, type Branch } from "./branches.ts";
import { changesOf, commitChanges, isPartChange, soleNote, treeWith } from "./changes.ts";
import { standingWork } from "./dreams/standing.ts";
import { mergeNote, tryMerge } from "./merge.ts";
import { SCOPES, type Note } from "./note.ts";
import { everyNoteIn, subjectIn, type NoteChange } from "./notes.ts";
import { sideBranches } from "./review/queue.ts";
import { withdrawBranch } from "./review/verdicts.ts";
import {
  commitRevision,
  companionOf,
  readRevision,
  revisionsFrom,
  type Revision,
} from "./revisions.ts";
import type { Site } from "./site.ts";

/**
 * Reverses `revision`, and any on the other branch that was made with it, and keeps all that came
 * after. A conflict changes nothing.
 */
export function revert(
  draft: Draft,
  project: string,
  revision: Revision,
  maxParts: number,
  time: number,
): Revision {
  if (revision.kind === "sync") {
    throw new ReverieError(
      "INVALID_INPUT",
      "A sync only joins other revisions, and cannot be reverted.",
      {
        hint: "Revert one of those. `reverie memory history` lists them.",
      },
    );
  }
  const reverse = (target: Revision, companion?: Oid) => {
    // An undo also withdraws a dream's candidates, so it counts whether or not any file changes.
    const isUndo = target.kind === "undo-dream";
    if (isUndo && !stands(draft, project, target)) return undefined;
    const { ref, head, tree: before } = branchOf(draft, project, target.scope);
    const changes = changesOf(draft, target).map((change) => {
      if (isPartChange(change)) return { ...change, before: change.after, after: change.before };
      const current = subjectIn(draft, before, change);
      const after = mergeNote(change.id, change.after, change.before, current);
      return { id: change.id, before: current, after };
    });
    const tree = treeWith(draft, before, changes, maxParts);
    if (tree === before && !companion && !isUndo) return undefined;
    const cause = { summary: `Revert: ${target.summary}`, reverts: target.revision, companion };
    const made = { tree, parents: [head], note: soleNote(changes), dream: target.dream };
    return commitRevision(draft, ref, { kind: "revert", ...cause, ...made }, time);
  };

  const leader = leaderOf(draft, project, revision) ?? revision;
  const other = companionOf(draft, leader);
  const commit = reverse(leader, other && reverse(other));
  if (commit) return readRevision(draft, commit, leader.scope);
  const name = `Revision ${revision.revision.slice(0, 10)}`;
  const isEmpty = revision.kind !== "undo-dream" && changesOf(draft, revision).length === 0;
  throw new ReverieError(
    "CONFLICT",
    `${name} ${isEmpty ? "changed no note" : "is already undone"}.`,
    {
      hint: "Nothing was changed.",
    },
  );
}

/**
 * Also drops the session's candidates, without holding that against what they say. `also` runs in
 * the same transaction.
 */
export async function retractEverywhere(
  site: Site,
  session: string,
  also: (draft: Draft) => void,
): Promise<Note[]> {
  const { store } = site;
  const branches = site.branchesOfEveryProject(SCOPES).filter(({ head }) => head);
  const proposed = sideBranches(store).filter(({ origin }) => origin.session === session);
  if (!store.exists) return [];
  return store.transact((draft) => {
    also(draft);
    for (const { id } of proposed) withdrawBranch(draft, id, store.now());
    return branches.flatMap(({ scope, ref }) => {
      const head = draft.ref(ref);
      return retract(draft, { scope, ref, head, tree: treeOf(draft, head) }, session, store.now());
    });
  });
}

/**
 * Takes out of `branch` every note that `session` taught, and takes back what its dreams did to
 * other notes, unless the same lines have changed since. Returns the notes as they were.
 */
function retract(draft: Draft, branch: Branch, session: string, time: number): Note[] {
  const changes = new Map<string, NoteChange>();
  for (const merge of standingWork(draft, branch)) {
    if (merge.kind !== "approve" || merge.session !== session) continue;
    for (const change of changesOf(draft, merge)) {
      if (isPartChange(change) || !change.before) continue;
      const { id } = change;
      const before = subjectIn(draft, branch.tree, change);
      const current = changes.has(id) ? (changes.get(id)?.after ?? null) : before;
      const outcome = tryMerge(id, change.after, change.before, current);
      if ("note" in outcome && outcome.note !== current)
        changes.set(id, { id, before, after: outcome.note });
    }
  }
  const restored = [...changes.values()].flatMap(({ after }) => after ?? []);
  for (const note of [...restored, ...everyNoteIn(draft, branch.tree)]) {
    const { id, source } = note;
    if (source.session === session || source.sessions?.includes(session))
      changes.set(id, { id, before: note, after: null });
  }

  const summary = `Retract ${plural(changes.size, "note")} that one session taught`;
  const made = [...changes.values()];
  commitChanges(draft, branch.ref, made, { kind: "retract", summary, session }, time);
  return made.flatMap(({ before, after }) => before ?? after ?? []);
}

/** The revision on the project's branch that was made together with this one of the user's. */
function leaderOf(draft: Draft, project: string, { revision, scope, dream, at }: Revision) {
  if (scope !== "user" || !dream) return undefined;
  const since = [
    ...revisionsFrom(draft, [branchOf(draft, project, "project")], { since: Date.parse(at) }),
  ];
  return since.find((other) => companionOf(draft, other)?.revision === revision);
}

function stands(draft: Draft, project: string, { revision, scope, at }: Revision): boolean {
  const standing = [...standingWork(draft, branchOf(draft, project, scope), Date.parse(at))];
  return standing.some((other) => other.revision === revision);
}
