/** Questions about how memory came to be as it is. */

import { ReverieError } from "../base/errors.ts";
import { bareOf, startsId } from "../base/ids.ts";
import { onlyCommit, onlyMatch } from "../base/selection.ts";
import { quote } from "../base/text.ts";
import { treeOf } from "../store/branch.ts";
import type { ObjectReader } from "../store/objects/object.ts";
import { matchNote, noSuchNote, type Branch } from "./branches.ts";
import type { Note } from "./note.ts";
import { changedIds, changesBetween, noteIn } from "./notes.ts";
import { REVISION_KINDS, revisionsFrom, type Revision, type RevisionKind } from "./revisions.ts";

export interface HistoryFilter {
  /** An id or a unique start of one, of a note that may since have been forgotten. */
  note?: string | undefined;
  kind?: RevisionKind | undefined;
  /** The id of the session that made the change. */
  session?: string | undefined;
}

/** As in git, so that a stray digit never names a revision. */
const SHORTEST_REVISION = 4;
export const REMOVING_KINDS: readonly RevisionKind[] = [
  "forget",
  "revert",
  "retract",
  "approve",
  "undo-dream",
];

export function* filteredHistory(
  reader: ObjectReader,
  branches: Branch[],
  filter: HistoryFilter,
): Generator<Revision> {
  const { kind, session } = filter;
  if (kind !== undefined && !REVISION_KINDS.includes(kind)) {
    throw new ReverieError("INVALID_INPUT", `${quote(kind)} is not a kind of revision.`, {
      hint: `Use one of ${REVISION_KINDS.join(", ")}.`,
    });
  }
  const note = filter.note === undefined ? undefined : findPastId(reader, branches, filter.note);
  for (const revision of revisionsFrom(reader, branches)) {
    if ((kind && revision.kind !== kind) || (session && revision.session !== session)) continue;
    if (!note || idsChangedBy(reader, revision).includes(note)) yield revision;
  }
}

/** `selector` is a revision's id or a unique start of one. A dream's id stands for its merge. */
export function findRevision(reader: ObjectReader, branches: Branch[], selector: string): Revision {
  const revisions = selector.length < SHORTEST_REVISION ? [] : revisionsFrom(reader, branches);
  const match = /^dream_/i.test(selector)
    ? onlyCommit(
        selector,
        revisions,
        "dream",
        ({ kind, dream }) => (kind === "dream" && dream) || "",
      )
    : onlyCommit(selector, revisions, "revision", ({ revision }) => revision);
  if (match) return match;
  throw new ReverieError("NOT_FOUND", `No revision of memory matches ${quote(selector)}.`, {
    hint: "`reverie memory history` lists them. Give at least four characters of one.",
  });
}

/** The notes that a person once chose to forget, whether or not they are back. */
export function forgottenIds(reader: ObjectReader, branches: Branch[]): Set<string | null> {
  return new Set(
    Array.from(filteredHistory(reader, branches, { kind: "forget" }), ({ note }) => note),
  );
}

/** Every note that `branches` have ever had, however it left them. */
export function everHeldIds(reader: ObjectReader, branches: Branch[]): Set<string> {
  const revisions = [...revisionsFrom(reader, branches, { sides: false })];
  return new Set(revisions.flatMap((revision) => idsChangedBy(reader, revision)));
}

/** The shared notes that were taken out since `time` and are not back, each with when that was. */
export function* removedSince(
  reader: ObjectReader,
  branches: Branch[],
  time: number,
): Generator<{ note: Note; at: string }> {
  for (const { kind, revision, parents, at } of revisionsFrom(reader, branches, {
    since: time,
    sides: false,
  })) {
    if (!REMOVING_KINDS.includes(kind)) continue;
    const changes = changesBetween(reader, treeOf(reader, parents[0]), treeOf(reader, revision));
    for (const { id, before, after } of changes) {
      if (before && !after && !branches.some(({ tree }) => noteIn(reader, tree, id)))
        yield { note: before, at };
    }
  }
}

/** A sync changed only the notes that it took whole from neither side. */
export function idsChangedBy(
  reader: ObjectReader,
  { revision, parents, note, kind }: Revision,
): string[] {
  if (note) return [note];
  const since = (parent: string | undefined) =>
    changedIds(reader, treeOf(reader, parent), treeOf(reader, revision));
  if (kind !== "sync" || !parents[1]) return since(parents[0]);
  const others = new Set(since(parents[1]));
  return since(parents[0]).filter((id) => others.has(id));
}

function findPastId(reader: ObjectReader, branches: Branch[], selector: string): string {
  const current = matchNote(
    reader,
    branches.map(({ tree }) => tree),
    selector,
  );
  if (current) return current.id;

  const matches = new Set<string>();
  for (const revision of bareOf(selector) === "" ? [] : revisionsFrom(reader, branches)) {
    for (const id of idsChangedBy(reader, revision)) if (startsId(id, selector)) matches.add(id);
  }
  const id = onlyMatch(selector, [...matches], "note", (match) => match);
  if (id) return id;
  throw noSuchNote(selector);
}
