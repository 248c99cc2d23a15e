/** Whatever a revision can change: notes of any type, and membership. */

import { treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../store/objects/object.ts";
import { editTree } from "../store/objects/tree.ts";
import { encodeNote, pathOf } from "./note.ts";
import { changesBetween, type NoteChange } from "./notes.ts";
import { memberFiles, partChangesBetween, type PartChange } from "./parts/membership.ts";
import { commitRevision, type Cause, type Revision } from "./revisions.ts";

export type Change = NoteChange | PartChange;

export function isPartChange(change: Change): change is PartChange {
  return "mode" in change;
}

export function isNoteChange(change: Change): change is NoteChange {
  return !isPartChange(change);
}

export function allChangesBetween(
  reader: ObjectReader,
  from: Oid | undefined,
  to: Oid | undefined,
): Change[] {
  return [...partChangesBetween(reader, from, to), ...changesBetween(reader, from, to, "")];
}

/** For a merge, what it brought to its first parent. */
export function changesOf(
  reader: ObjectReader,
  { revision, parents }: Pick<Revision, "revision" | "parents">,
): Change[] {
  return allChangesBetween(reader, treeOf(reader, parents[0]), treeOf(reader, revision));
}

/** Throws `CONFLICT` if the changes would break a rule of membership. */
export function treeWith(
  writer: ObjectWriter,
  tree: Oid | undefined,
  changes: readonly Change[],
  maxParts = Infinity,
): Oid {
  const notes = changes.filter(isNoteChange).flatMap(({ before, after }) => {
    const note = after ?? before;
    return note ? [[pathOf(note), after && writer.write("blob", encodeNote(after))] as const] : [];
  });
  const members = memberFiles(writer, tree, changes.filter(isPartChange), maxParts);
  return editTree(writer, tree, [...notes, ...members]);
}

/** The note that a revision of `changes` is about, if it is about just one. */
export function soleNote([first, ...others]: readonly Change[]): string | undefined {
  return first && isNoteChange(first) && others.length === 0 ? first.id : undefined;
}

/** Commits `changes` as one revision of `ref`, unless they change nothing. */
export function commitChanges(
  draft: Draft,
  ref: string,
  changes: readonly NoteChange[],
  cause: Cause,
  time: number,
): Oid | undefined {
  if (changes.length === 0) return undefined;
  const parent = draft.ref(ref);
  const before = treeOf(draft, parent);
  const tree = treeWith(draft, before, changes);
  if (tree === before) return undefined;
  const note = soleNote(changes);
  return commitRevision(draft, ref, { ...cause, tree, parents: [parent], note }, time);
}
