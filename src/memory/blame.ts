import { diffArrays } from "diff";
import { treeOf } from "../store/branch.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import type { Branch } from "./branches.ts";
import type { Note } from "./note.ts";
import { versionIn } from "./notes.ts";
import { readRevision, type Revision } from "./revisions.ts";

/** A line of a note, and the revision that wrote it. */
export interface BlamedLine {
  line: string;
  revision: Revision;
}

export function blame(reader: ObjectReader, branch: Branch, note: Note): BlamedLine[] {
  let blamed: BlamedLine[] = [];
  for (const { revision, content } of versionsOf(reader, branch, note).reverse()) {
    const kept = [...blamed];
    blamed = diffArrays(
      blamed.map(({ line }) => line),
      content.split("\n"),
    ).flatMap(({ added, removed, value }) => {
      if (added) return value.map((line) => ({ line, revision }));
      const same = kept.splice(0, value.length);
      return removed ? [] : same;
    });
  }
  return blamed;
}

/** Each wording that the note has had, newest first. */
function versionsOf(reader: ObjectReader, { head, scope }: Branch, subject: Note) {
  const contentAt = (commit: Oid | undefined) =>
    versionIn(reader, treeOf(reader, commit), subject)?.content;
  const versions: { revision: Revision; content: string }[] = [];
  let [commit, content] = [head, contentAt(head)];
  while (commit && content !== undefined) {
    const revision = readRevision(reader, commit, scope);
    const { parents, note, reverts } = revision;
    // A merge that only passed the note on is not its author.
    const unchanged =
      note && note !== subject.id
        ? parents[0]
        : parents.find((parent) => contentAt(parent) === content);
    if (!unchanged) versions.push({ revision, content });
    commit = unchanged ?? parents[0];
    // A note that a revert brought back was written before it was taken out.
    if (!unchanged && reverts && contentAt(commit) === undefined)
      commit = readRevision(reader, reverts, scope).parents[0];
    if (!unchanged) content = contentAt(commit);
  }
  return versions;
}
