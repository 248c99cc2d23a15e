/** Undoing in memory is always one more revision. */

import { ReverieError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { currentTree } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import type { Oid } from "../store/objects/object.ts";
import { changesOf } from "./history.ts";
import { mergeNote } from "./merge.ts";
import type { Note } from "./note.ts";
import { commitNotes, noteIn, notesIn } from "./notes.ts";
import type { Revision } from "./revisions.ts";

/** Reverses `revision` on `ref`, and keeps all that came after it. A conflict changes nothing. */
export function revert(draft: Draft, ref: string, revision: Revision, time: number): Oid {
  const tree = currentTree(draft, ref);
  const changes = changesOf(draft, revision).map(({ id, before, after }) => ({
    id,
    after: mergeNote(id, after, before, noteIn(draft, tree, id)),
  }));
  const cause = {
    kind: "revert",
    summary: `Revert: ${revision.summary}`,
    reverts: revision.revision,
  } as const;
  const commit = commitNotes(draft, ref, changes, cause, time);
  if (commit) return commit;
  throw new ReverieError(
    "CONFLICT",
    `Revision ${revision.revision.slice(0, 10)} is already undone.`,
    {
      hint: "Nothing was changed.",
    },
  );
}

/** Takes out of `ref` every note that `session` taught, and returns them. */
export function retract(draft: Draft, ref: string, session: string, time: number): Note[] {
  const taught = [...notesIn(draft, currentTree(draft, ref))].filter(
    ({ source }) => source.session === session,
  );
  const summary = `Retract ${plural(taught.length, "note")} that one session taught`;
  const changes = taught.map(({ id }) => ({ id, after: null }));
  commitNotes(draft, ref, changes, { kind: "retract", summary, session }, time);
  return taught;
}
