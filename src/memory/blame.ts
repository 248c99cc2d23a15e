import { diffArrays } from "diff";
import { treeOf } from "../store/branch.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import type { Branch } from "./branches.ts";
import type { Note } from "./note.ts";
import { versionIn } from "./notes.ts";
import { readRevision, revertedBy, type Revision } from "./revisions.ts";

/** A line of a note, and the revision that wrote it. */
export interface BlamedLine {
  line: string;
  revision: Revision;
}

/** For each line not yet accounted for, from its place in one wording to its place in the note. */
type Trail = Map<number, number>;

/** Each revision hands the lines that a parent had on to that parent, and answers for the rest. */
export function blame(reader: ObjectReader, { head, scope }: Branch, note: Note): BlamedLine[] {
  const contentAt = (commit: Oid | undefined) =>
    versionIn(reader, treeOf(reader, commit), note)?.content;
  const lines = note.content.split("\n");
  const blamed: BlamedLine[] = [];
  const trail: Trail = new Map(lines.map((_, place) => [place, place]));
  const open = head ? [{ commit: head, content: note.content, trail }] : [];

  for (let next = open.pop(); next; next = open.pop()) {
    const { commit, content, trail } = next;
    const revision = readRevision(reader, commit, scope);
    const { kind, parents, reverts } = revision;
    // A merge that only passed the note on is not its author.
    const unchanged =
      revision.note && revision.note !== note.id
        ? parents[0]
        : parents.find((parent) => contentAt(parent) === content);
    if (unchanged) {
      open.push({ commit: unchanged, content, trail });
      continue;
    }
    let sources = kind === "sync" || kind === "link" ? parents : parents.slice(0, 1);
    // A note that a revert brought back was written before it was taken out.
    if (reverts && contentAt(parents[0]) === undefined)
      sources = revertedBy(reader, revision)?.parents.slice(0, 1) ?? [];
    for (const source of sources) {
      const earlier = contentAt(source);
      if (earlier === undefined) continue;
      const inherited = takeShared(trail, earlier, content);
      if (inherited.size > 0) open.push({ commit: source, content: earlier, trail: inherited });
    }
    for (const place of trail.values()) blamed[place] = { line: lines[place] ?? "", revision };
  }
  return blamed;
}

/** Takes out of `trail` the lines of `later` that `earlier` has, and gives their trail there. */
function takeShared(trail: Trail, earlier: string, later: string): Trail {
  const shared: Trail = new Map();
  let [from, to] = [0, 0];
  for (const { added, removed, value } of diffArrays(earlier.split("\n"), later.split("\n"))) {
    for (let step = 0; !added && !removed && step < value.length; step++) {
      const place = trail.get(to + step);
      if (place !== undefined) shared.set(from + step, place);
      trail.delete(to + step);
    }
    if (!added) from += value.length;
    if (!removed) to += value.length;
  }
  return shared;
}
