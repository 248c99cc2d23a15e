import type { Draft, RefReader } from "./draft.ts";
import { readCommit, writeCommit, type Commit } from "./objects/commit.ts";
import type { ObjectReader, Oid } from "./objects/object.ts";
import { editTree, type FileChanges } from "./objects/tree.ts";

export function treeOf(reader: ObjectReader, commit: Oid | undefined): Oid | undefined {
  return commit && readCommit(reader, commit).tree;
}

/** The files on a branch now. */
export function currentTree(reader: RefReader, ref: string): Oid | undefined {
  return treeOf(reader, reader.ref(ref));
}

/** Commits `files` on top of whatever the branch holds, starting the branch if need be. */
export function commitFiles(
  draft: Draft,
  ref: string,
  files: FileChanges,
  message: Pick<Commit, "time" | "subject"> & Partial<Pick<Commit, "trailers">>,
): Oid {
  const parent = draft.ref(ref);
  const tree = editTree(draft, treeOf(draft, parent), files);
  const parents = parent ? [parent] : [];
  const commit = writeCommit(draft, { trailers: {}, ...message, tree, parents });
  draft.update(ref, { from: parent, to: commit });
  return commit;
}
