import { ReverieError } from "../base/errors.ts";
import { onlyMatch } from "../base/selection.ts";
import { quote } from "../base/text.ts";
import { treeOf } from "../store/branch.ts";
import type { RefReader } from "../store/draft.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import { bareId, SCOPES, type Note, type Scope } from "./note.ts";
import { notesIn } from "./notes.ts";
import { memoryRef } from "./revisions.ts";

/** A memory branch at one moment. It has no head until its first note. */
export interface Branch {
  scope: Scope;
  ref: string;
  head: Oid | undefined;
  tree: Oid | undefined;
}

/** The branches that `project` sees: its own and the user's, or the one of `scope`. */
export function branchesOf(reader: RefReader, project: string, scope?: Scope): Branch[] {
  if (scope !== undefined && !SCOPES.includes(scope)) {
    throw new ReverieError("INVALID_INPUT", `${quote(scope)} is not a scope of memory.`, {
      hint: `Use ${SCOPES.join(" or ")}.`,
    });
  }
  return (scope ? [scope] : SCOPES).map((each) => {
    const ref = memoryRef(each, project);
    const head = reader.ref(ref);
    return { scope: each, ref, head, tree: treeOf(reader, head) };
  });
}

/** The one note in `trees` whose id `selector` starts, if there is one. */
export function matchNote(
  reader: ObjectReader,
  trees: (Oid | undefined)[],
  selector: string,
): Note | undefined {
  const prefix = bareId(selector);
  const matches = prefix === "" ? [] : trees.flatMap((tree) => [...notesIn(reader, tree, prefix)]);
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
