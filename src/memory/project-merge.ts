/** What becomes of notes when one project is linked to another, and when that is undone. */

import { hash } from "node:crypto";
import { treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import { GitAdapter } from "../store/isomorphic-git.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { branchesOf, branchOf, type Branch } from "./branches.ts";
import { changesOf, commitChanges, isNoteChange, treeWith } from "./changes.ts";
import { filteredHistory, forgottenIds } from "./history.ts";
import { tryMerge } from "./merge.ts";
import { newNoteId, type Note } from "./note.ts";
import { everyNoteIn, versionIn } from "./notes.ts";
import { partChangesBetween, type PartChange } from "./parts/membership.ts";
import { commitRevision, memoryRef } from "./revisions.ts";

const OWN_SCOPES = ["project", "parts"] as const;

/**
 * Prepares to bring every note and part of project `from` into project `into`. The function that it
 * returns commits that, or throws `CONFLICT` if `from`'s memory has changed meanwhile.
 */
export async function prepareProjectMerge(
  store: Store,
  from: string,
  into: string,
): Promise<(draft: Draft) => void> {
  const sources: { source: Branch; base: Oid | undefined }[] = [];
  for (const source of branchesOf(store, from, OWN_SCOPES)) {
    const ours = store.ref(memoryRef(source.scope, into));
    const base = ours && source.head && (await mergeBase(store, ours, source.head));
    sources.push({ source, base: treeOf(store, base) });
  }

  return (draft) => {
    for (const { source, base } of sources) {
      draft.update(source.ref, { from: source.head, to: source.head });
      if (!source.head) continue;
      const target = branchOf(draft, into, source.scope);
      const changes = [
        ...notesBrought(draft, base, source, target),
        ...partsBrought(draft, source, target),
      ];
      const summary = `Take in the notes of project ${from}`;
      const tree = treeWith(draft, target.tree, changes);
      const merge = { tree, parents: [target.head, source.head] };
      commitRevision(draft, target.ref, { ...merge, kind: "link", summary }, store.now());
    }
  };
}

/** Takes out of project `host` the notes that `leaver` brought, unless they were reworded there. */
export function undoProjectMerge(draft: Draft, leaver: string, host: string, time: number): void {
  for (const target of branchesOf(draft, host, OWN_SCOPES)) {
    const theirs = draft.ref(memoryRef(target.scope, leaver));
    for (const link of filteredHistory(draft, [target], { kind: "link" })) {
      if (link.parents.at(-1) !== theirs) continue;
      // If the host had no memory, the only parent is the leaver's, and every note came from there.
      const changes = changesOf(draft, link.parents.length > 1 ? link : { ...link, parents: [] })
        .filter(isNoteChange)
        .filter(
          ({ after }) => after && versionIn(draft, target.tree, after)?.content === after.content,
        )
        .map(({ id, before, after }) => ({ id, before: after, after: before }));
      const summary = `Give back the notes of project ${leaver}`;
      const cause = { kind: "revert", summary, reverts: link.revision } as const;
      commitChanges(draft, target.ref, changes, cause, time);
      break;
    }
  }
}

function notesBrought(draft: Draft, base: Oid | undefined, source: Branch, target: Branch) {
  const forgotten = forgottenIds(draft, [target]);
  return [...everyNoteIn(draft, source.tree)].flatMap((note) => {
    const own = versionIn(draft, target.tree, note);
    if (!own && forgotten.has(note.id)) return [];
    const after = reconcile(versionIn(draft, base, note), note, own);
    return [{ id: after.id, before: own, after }];
  });
}

/** The host's own membership stands. Parts that it lacks arrive archived, with their memory. */
function partsBrought(draft: Draft, source: Branch, target: Branch): PartChange[] {
  return partChangesBetween(draft, target.tree, source.tree).flatMap((change) =>
    change.after && !change.before
      ? [{ ...change, after: { ...change.after, active: false } }]
      : [],
  );
}

/** Two projects hold one note if they were linked before, or imported the same file. */
function reconcile(base: Note | null, theirs: Note, ours: Note | null): Note {
  if (!ours || ours.content === theirs.content) return ours ?? theirs;
  const outcome = tryMerge(theirs.id, base, theirs, ours);
  if ("note" in outcome) return outcome.note ?? theirs;
  // Neither wording is lost.
  return { ...theirs, id: newNoteId(hash("sha256", theirs.id + theirs.content, "buffer")) };
}

async function mergeBase(store: Store, ours: Oid, theirs: Oid): Promise<Oid | undefined> {
  const { findMergeBase } = (await import("isomorphic-git")).default;
  const bases = await findMergeBase({ ...new GitAdapter(store).options, oids: [ours, theirs] });
  return bases[0] as Oid | undefined;
}
