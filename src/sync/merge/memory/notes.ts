/** The three-way merge of notes. Only those that changed since the two sides parted are read. */

import { changesOf, isNoteChange } from "../../../memory/changes.ts";
import { idsChangedBy, REMOVING_KINDS } from "../../../memory/history.ts";
import { tryMerge } from "../../../memory/merge.ts";
import {
  encodeNote,
  hasOwnDescription,
  idInPath,
  pathOf,
  type Note,
  type Scope,
} from "../../../memory/note.ts";
import { orderOf, readRevision } from "../../../memory/revisions.ts";
import { soundNote } from "../../../memory/soundness.ts";
import type { Draft } from "../../../store/draft.ts";
import { readCommit } from "../../../store/objects/commit.ts";
import { readAs, type ObjectReader, type Oid } from "../../../store/objects/object.ts";
import { changedPaths, findPath } from "../../../store/objects/tree.ts";
import type { Findings, Sides } from "../rules.ts";
import { greater, pick } from "../three-way.ts";

const FLAGGING_KINDS = ["pin", "unpin", "enable", "disable"];

interface Outcome {
  note: Note | null;
  /** A wording that the result does not have. */
  lost?: Note;
}

export function* mergeNotes(
  draft: Draft,
  scope: Scope,
  { base, first, second, only }: Sides,
  { contested }: Findings,
): Generator<[path: string, blob: Oid | null]> {
  const read = (blob: Oid | undefined) => (blob ? soundNote(readAs(draft, blob, "blob")) : null);
  const changedInFirst = new Set(changedPaths(draft, base, first));
  const removed = only.map((commits) => removedBy(draft, scope, commits));
  const everRemoved = new Set(removed.flatMap((notes) => [...notes.keys()]));
  const editedAt = only.map((commits) => timesOfEdits(draft, scope, commits));

  for (const path of new Set([...changedPaths(draft, base, second), ...everRemoved])) {
    const id = idInPath(path);
    if (!id) continue;
    const theirs = findPath(draft, second, path);
    if (!changedInFirst.has(path) && !everRemoved.has(path)) {
      yield [path, theirs ?? null];
      continue;
    }
    const ours = findPath(draft, first, path);
    if (ours === theirs) continue;
    const [a, b] = [read(ours), read(theirs)];
    const isFirstLater = () => (editedAt[0]?.(id) ?? 0) > (editedAt[1]?.(id) ?? 0);
    // Both sides can gain one note, by approving one candidate. If one then forgot it, the trees
    // alone would say that the other has just added it.
    const forgotten = a && b ? undefined : removed[a ? 1 : 0]?.get(path);
    const before = read(findPath(draft, base, path)) ?? forgotten ?? null;
    const { note, lost } = reconcile(before, a, b, isFirstLater);
    if (lost) contested.push({ id, before: note, after: lost });
    yield [path, note && draft.write("blob", encodeNote(note))];
  }
}

function reconcile(
  base: Note | null,
  a: Note | null,
  b: Note | null,
  isFirstLater: () => boolean,
): Outcome {
  if (!a || !b) {
    const kept = a ?? b;
    if (!base || !kept) return { note: kept };
    return isWordedAlike(base, kept) ? { note: null } : { note: null, lost: kept };
  }
  const flags = {
    pinned: pick(base?.pinned, a.pinned, b.pinned),
    // A skill is given to every turn, so in doubt it is off.
    ...(a.type === "skill" && {
      enabled: pick(base?.enabled, a.enabled, b.enabled, () => false) ?? false,
    }),
  };
  if (isWordedAlike(a, b)) return { note: { ...pick(base ?? undefined, a, b, greater), ...flags } };

  const [later, earlier] = isFirstLater() ? [a, b] : [b, a];
  const merged = base && tryMerge(a.id, base, later, earlier);
  if (!merged || !("note" in merged) || !merged.note)
    return { note: { ...later, ...flags }, lost: { ...earlier, ...flags } };
  const choose = <Key extends "type" | "source">(key: Key) =>
    pick(base[key], later[key], earlier[key], () => later[key]);
  const note = { ...merged.note, type: choose("type"), source: choose("source"), ...flags };
  const { description } = earlier;
  const isOverruled =
    hasOwnDescription(earlier) && ![base.description, note.description].includes(description);
  return isOverruled ? { note, lost: { ...note, description } } : { note };
}

export function isWordedAlike(a: Note | null, b: Note | null): boolean {
  return a?.content === b?.content && a?.description === b?.description;
}

/** By path, the notes that `commits` took out, each as it last was. */
function removedBy(reader: ObjectReader, scope: Scope, commits: Oid[]) {
  const removed = new Map<string, Note>();
  for (const commit of commits.toReversed()) {
    const revision = readRevision(reader, commit, scope);
    if (!REMOVING_KINDS.includes(revision.kind)) continue;
    for (const { before, after } of changesOf(reader, revision).filter(isNoteChange))
      if (before && !after) removed.set(pathOf(before), before);
  }
  return removed;
}

/** When `commits` last reworded each note. They are read only if that is asked. */
function timesOfEdits(reader: ObjectReader, scope: Scope, commits: Oid[]): (id: string) => number {
  let times: Map<string, number> | undefined;
  const editsOf = (commit: Oid) => {
    const revision = readRevision(reader, commit, scope);
    const ids = FLAGGING_KINDS.includes(revision.kind) ? [] : idsChangedBy(reader, revision);
    return ids.map((id) => [id, orderOf(readCommit(reader, commit))] as const);
  };
  return (id) => (times ??= new Map(commits.toReversed().flatMap(editsOf))).get(id) ?? 0;
}
