import { ReverieError } from "../base/errors.ts";
import { bareOf, startsId } from "../base/ids.ts";
import { onlyMatch } from "../base/selection.ts";
import { quote } from "../base/text.ts";
import { treeOf } from "../store/branch.ts";
import type { RefReader } from "../store/draft.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import { SCOPES, SHARED_SCOPES, type Note, type Scope } from "./note.ts";
import { everyNoteIn } from "./notes.ts";
import { memoryRef } from "./revisions.ts";

/** A memory branch at one moment. It has no head until its first note. */
export interface Branch {
  scope: Scope;
  ref: string;
  head: Oid | undefined;
  tree: Oid | undefined;
}

export function branchOf(reader: RefReader, project: string, scope: Scope): Branch {
  if (!SCOPES.includes(scope)) {
    throw new ReverieError("INVALID_INPUT", `${quote(scope)} is not a scope of memory.`, {
      hint: `Use one of ${SCOPES.join(", ")}.`,
    });
  }
  const ref = memoryRef(scope, project);
  const head = reader.ref(ref);
  return { scope, ref, head, tree: treeOf(reader, head) };
}

export function branchesOf(
  reader: RefReader,
  project: string,
  scopes: readonly Scope[] = SHARED_SCOPES,
): Branch[] {
  return scopes.map((scope) => branchOf(reader, project, scope));
}

/** The one note in `trees`, of any type, whose id `selector` starts, if there is one. */
export function matchNote(
  reader: ObjectReader,
  trees: (Oid | undefined)[],
  selector: string,
): Note | undefined {
  const prefix = bareOf(selector);
  const matches: Note[] = [];
  for (const tree of prefix === "" ? [] : trees) {
    for (const note of everyNoteIn(reader, tree, prefix)) {
      if (!startsId(note.id, selector)) continue;
      if (bareOf(note.id) === prefix) return note;
      matches.push(note);
    }
  }
  return onlyMatch(selector, matches, "note", ({ id }) => id);
}

export function findNote(
  reader: ObjectReader,
  branches: Pick<Branch, "tree">[],
  selector: string,
): Note {
  const note = matchNote(
    reader,
    branches.map(({ tree }) => tree),
    selector,
  );
  if (note) return note;
  throw noSuchNote(selector);
}

export function noSuchNote(selector: string): ReverieError {
  return new ReverieError("NOT_FOUND", `No note matches ${quote(selector)}.`, {
    hint: "`reverie memory list` shows the current notes, and `reverie memory history` the forgotten ones.",
  });
}
