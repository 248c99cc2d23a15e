/** Reading the notes of a memory branch. */

import { bareOf } from "../base/ids.ts";
import type { OnWarning } from "../base/warning.ts";
import { readAs, type ObjectReader, type Oid } from "../store/objects/object.ts";
import { changedPaths, findPath, walkFiles } from "../store/objects/tree.ts";
import { passOverDamage } from "../store/pass-over.ts";
import type { Store } from "../store/store.ts";
import {
  FOLDERS,
  idInPath,
  ownerFolder,
  pathOf,
  sharedPath,
  type Note,
  type Owner,
} from "./note.ts";
import { soundNote } from "./soundness.ts";

/** What became of one note. `null` is its absence. */
export interface NoteChange {
  id: string;
  before: Note | null;
  after: Note | null;
}

export interface NoteReader extends ObjectReader {
  onDamagedNote?: OnWarning | undefined;
}

/** Passes over a damaged note with a warning. It is for showing notes, never for changing them. */
export function lenient(store: Store): NoteReader {
  return { read: (oid) => store.read(oid), onDamagedNote: store.warn };
}

/** A shared note, which its id alone finds. */
export function noteIn(reader: ObjectReader, tree: Oid | undefined, id: string): Note | null {
  return noteAt(reader, tree, sharedPath(id));
}

/** `note`, of any type, as `tree` has it. */
export function versionIn(reader: ObjectReader, tree: Oid | undefined, note: Note): Note | null {
  return noteAt(reader, tree, pathOf(note));
}

/** The note that `change` is about, as `tree` has it. */
export function subjectIn(
  reader: ObjectReader,
  tree: Oid | undefined,
  { before, after }: NoteChange,
): Note | null {
  const note = after ?? before;
  return note && versionIn(reader, tree, note);
}

/** The shared notes whose ids start with `prefix`, read as they are asked for. */
export function notesIn(reader: ObjectReader, tree: Oid | undefined, prefix = ""): Generator<Note> {
  const folder = [FOLDERS.shared, ...Array.from(prefix.slice(0, 2))].join("/");
  return read(reader, filesIn(reader, tree, folder), prefix);
}

export function skillsIn(reader: ObjectReader, tree: Oid | undefined, prefix = "") {
  return read(reader, filesIn(reader, tree, FOLDERS.skills), prefix);
}

/** Newest first. */
export function ownedNotesIn(reader: ObjectReader, tree: Oid | undefined, owner: Owner) {
  return read(reader, filesIn(reader, tree, ownerFolder(owner), { backwards: true }), "");
}

/** Shared notes, then skills, then what parts keep to themselves. */
export function* everyNoteIn(reader: ObjectReader, tree: Oid | undefined, prefix = "") {
  yield* notesIn(reader, tree, prefix);
  yield* skillsIn(reader, tree, prefix);
  yield* read(reader, filesIn(reader, tree, FOLDERS.parts), prefix);
}

/** How many shared notes there are, counting no further than `most`. */
export function countNotes(reader: ObjectReader, tree: Oid | undefined, most: number): number {
  const files = walkFiles(reader, findPath(reader, tree, FOLDERS.shared));
  let count = 0;
  while (count < most && !files.next().done) count++;
  return count;
}

export function changedIds(reader: ObjectReader, from: Oid | undefined, to: Oid | undefined) {
  return [...changedPaths(reader, from, to)].flatMap((path) => idInPath(path) ?? []);
}

/** The changes to the shared notes or, if `folder` is empty, to notes of every type. */
export function changesBetween(
  reader: ObjectReader,
  from: Oid | undefined,
  to: Oid | undefined,
  folder: string = FOLDERS.shared,
): NoteChange[] {
  // In a comparison, the notes of a folder that was passed over would seem to have come or gone.
  const folders = from ? reader : folderReader(reader);
  const [old, now] = [from, to].map((tree) => (folder ? findPath(folders, tree, folder) : tree));
  return [...changedPaths(folders, old, now)].flatMap((path) => {
    const id = idInPath(path);
    return id ? [{ id, before: noteAt(reader, old, path), after: noteAt(reader, now, path) }] : [];
  });
}

function noteAt(reader: ObjectReader, tree: Oid | undefined, path: string): Note | null {
  const blob = findPath(reader, tree, path);
  return blob ? readNote(reader, idInPath(path) ?? path, blob) : null;
}

/** It is `null` only if the note is damaged and `reader` is a {@link lenient} one. */
export function readNote(reader: NoteReader, id: string, blob: Oid): Note | null {
  const decode = () => soundNote(readAs(reader, blob, "blob"));
  return reader.onDamagedNote
    ? (passOverDamage(reader.onDamagedNote, `Note ${id}`, decode) ?? null)
    : decode();
}

function filesIn(reader: NoteReader, tree: Oid | undefined, folder: string, order = {}) {
  const folders = folderReader(reader);
  return walkFiles(folders, findPath(folders, tree, folder), order);
}

/** To a {@link lenient} reader, a damaged folder is an empty one. */
function folderReader(reader: NoteReader): ObjectReader {
  const { onDamagedNote: warn } = reader;
  if (!warn) return reader;
  const empty = { type: "tree", data: Buffer.alloc(0) } as const;
  return {
    read: (oid) => passOverDamage(warn, "A folder of notes", () => reader.read(oid)) ?? empty,
  };
}

function* read(
  reader: ObjectReader,
  files: Iterable<[path: string, blob: Oid]>,
  prefix: string,
): Generator<Note> {
  for (const [path, blob] of files) {
    const id = idInPath(path);
    const note = id && bareOf(id).startsWith(prefix) && readNote(reader, id, blob);
    if (note) yield note;
  }
}
