/** Reading the notes of a memory branch, and committing changes to them. */

import { basename } from "node:path/posix";
import { treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import { readAs, type ObjectReader, type Oid } from "../store/objects/object.ts";
import { changedPaths, editTree, findPath, readPath, walkFiles } from "../store/objects/tree.ts";
import { bareId, decodeNote, encodeNote, notePath, NOTES_FOLDER, type Note } from "./note.ts";
import { commitRevision, type Cause } from "./revisions.ts";

/** What became of one note. `null` is its absence. */
export interface NoteChange {
  id: string;
  before: Note | null;
  after: Note | null;
}

export function noteIn(reader: ObjectReader, tree: Oid | undefined, id: string): Note | null {
  const file = readPath(reader, tree, notePath(id));
  return file ? decodeNote(file) : null;
}

/** The notes whose ids start with `prefix`, read as they are asked for. */
export function* notesIn(
  reader: ObjectReader,
  tree: Oid | undefined,
  prefix = "",
): Generator<Note> {
  const folder = [NOTES_FOLDER, ...Array.from(prefix.slice(0, 2))].join("/");
  for (const [path, blob] of walkFiles(reader, findPath(reader, tree, folder))) {
    if (bareId(idOf(path)).startsWith(prefix)) yield decodeNote(readAs(reader, blob, "blob"));
  }
}

export function changedIds(
  reader: ObjectReader,
  from: Oid | undefined,
  to: Oid | undefined,
): string[] {
  const [before, after] = [from, to].map((tree) => findPath(reader, tree, NOTES_FOLDER));
  return Array.from(changedPaths(reader, before, after), idOf);
}

export function changesBetween(
  reader: ObjectReader,
  from: Oid | undefined,
  to: Oid | undefined,
): NoteChange[] {
  return changedIds(reader, from, to).map((id) => ({
    id,
    before: noteIn(reader, from, id),
    after: noteIn(reader, to, id),
  }));
}

/** Commits `changes` as one revision of `ref`, unless they change nothing. */
export function commitNotes(
  draft: Draft,
  ref: string,
  changes: readonly Pick<NoteChange, "id" | "after">[],
  cause: Cause,
  time: number,
): Oid | undefined {
  if (changes.length === 0) return undefined;
  const parent = draft.ref(ref);
  const before = treeOf(draft, parent);
  const tree = treeWith(draft, before, changes);
  if (tree === before) return undefined;
  const note = changes.length === 1 ? changes[0]?.id : undefined;
  return commitRevision(draft, ref, { ...cause, tree, parents: [parent], note }, time);
}

export function treeWith(
  draft: Draft,
  tree: Oid | undefined,
  changes: readonly Pick<NoteChange, "id" | "after">[],
): Oid {
  const files = changes.map(
    ({ id, after }) => [notePath(id), after && draft.write("blob", encodeNote(after))] as const,
  );
  return editTree(draft, tree, files);
}

function idOf(path: string): string {
  return basename(path, ".md");
}
