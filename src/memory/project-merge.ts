/** What becomes of notes when one project is linked to another, and when that is undone. */

import { hash } from "node:crypto";
import { hasCode } from "../base/errors.ts";
import { currentTree, treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import { GitAdapter } from "../store/isomorphic-git.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { branchesOf } from "./branches.ts";
import { changesOf, filteredHistory, forgottenIds } from "./history.ts";
import { mergeNote } from "./merge.ts";
import { newNoteId, type Note } from "./note.ts";
import { commitNotes, noteIn, notesIn, treeWith } from "./notes.ts";
import { commitRevision, memoryRef } from "./revisions.ts";

/**
 * Prepares to bring every note of project `from` into project `into`. The function that it returns
 * commits that, or throws `CONFLICT` if `from`'s memory has changed meanwhile.
 */
export async function prepareProjectMerge(
  store: Store,
  from: string,
  into: string,
): Promise<(draft: Draft) => void> {
  const [source, target] = [memoryRef("project", from), memoryRef("project", into)];
  const [theirs, ours] = store.refs([source, target]);
  const base = ours && theirs ? treeOf(store, await mergeBase(store, ours, theirs)) : undefined;

  return (draft) => {
    draft.update(source, { from: theirs, to: theirs });
    if (!theirs) return;
    const before = currentTree(draft, target);
    const forgotten = forgottenIds(draft, branchesOf(draft, into, "project"));
    const changes = [...notesIn(draft, treeOf(draft, theirs))].flatMap((note) => {
      const own = noteIn(draft, before, note.id);
      if (!own && forgotten.has(note.id)) return [];
      const after = reconcile(noteIn(draft, base, note.id), note, own);
      return [{ id: after.id, after }];
    });
    const summary = `Take in the notes of project ${from}`;
    const merge = { tree: treeWith(draft, before, changes), parents: [draft.ref(target), theirs] };
    commitRevision(draft, target, { ...merge, kind: "link", summary }, store.now());
  };
}

/** Takes out of project `host` the notes that `leaver` brought, unless they were reworded there. */
export function undoProjectMerge(draft: Draft, leaver: string, host: string, time: number): void {
  const theirs = draft.ref(memoryRef("project", leaver));
  const target = memoryRef("project", host);
  const tree = currentTree(draft, target);
  for (const link of filteredHistory(draft, branchesOf(draft, host, "project"), { kind: "link" })) {
    if (link.parents.at(-1) !== theirs) continue;
    // If the host had no memory, the only parent is the leaver's, and every note came from there.
    const brought = changesOf(draft, link.parents.length > 1 ? link : { ...link, parents: [] });
    const changes = brought
      .filter(({ id, after }) => noteIn(draft, tree, id)?.content === after?.content)
      .map(({ id, before }) => ({ id, after: before }));
    const summary = `Give back the notes of project ${leaver}`;
    commitNotes(draft, target, changes, { kind: "revert", summary, reverts: link.revision }, time);
    return;
  }
}

/** Two projects hold one note if they were linked before, or imported the same file. */
function reconcile(base: Note | null, theirs: Note, ours: Note | null): Note {
  if (!ours || ours.content === theirs.content) return ours ?? theirs;
  try {
    return mergeNote(theirs.id, base, theirs, ours) ?? theirs;
  } catch (error) {
    if (!hasCode(error, "CONFLICT")) throw error;
    // Neither wording is lost.
    return { ...theirs, id: newNoteId(hash("sha256", theirs.id + theirs.content, "buffer")) };
  }
}

async function mergeBase(store: Store, ours: Oid, theirs: Oid): Promise<Oid | undefined> {
  const { findMergeBase } = (await import("isomorphic-git")).default;
  const bases = await findMergeBase({ ...new GitAdapter(store).options, oids: [ours, theirs] });
  return bases[0] as Oid | undefined;
}
