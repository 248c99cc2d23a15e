/** How the index of notes follows a memory branch. */

import { hasCode } from "../base/errors.ts";
import type { Branch } from "../memory/branches.ts";
import { hasOwnDescription, sharedPath, type Note } from "../memory/note.ts";
import { changesBetween, type NoteChange, type NoteReader } from "../memory/notes.ts";
import type { GitObject, ObjectReader, Oid } from "../store/objects/object.ts";
import { findPath } from "../store/objects/tree.ts";
import { IndexDamage, type Table } from "./database.ts";
import {
  fileKey,
  lengthsKey,
  PLACE_BITS,
  PLACE_MASK,
  postingsKey,
  slotKey,
  summaryKey,
  VERSION,
  type Summary,
} from "./note-rows.ts";
import { termsOf } from "./terms.ts";

type Rows = Map<string, unknown>;
type PlacedChange = NoteChange & { place: number };

const NO_NOTES: Summary = {
  version: VERSION,
  tree: undefined,
  slots: 0,
  count: 0,
  totalLength: 0,
  pinned: [],
};

/** Brings the rows of `branch` to its tree, in one write. */
export async function updateNotes(
  store: NoteReader,
  table: Table,
  branch: Branch,
): Promise<Summary> {
  const [known = NO_NOTES] = await table.getMany<Summary>([summaryKey(branch)]);
  if (known.version !== VERSION) throw new IndexDamage("Another version");
  if (known.tree === branch.tree) return known;

  const reader = keepingTrees(store);
  const changes = changesSince(reader, known, branch);
  const slots = await table.getMany<number>(changes.map(({ id }) => slotKey(branch, id)));
  const summary = { ...known, tree: branch.tree };
  const pinned = new Map(known.pinned);
  const rows: Rows = new Map();
  const shelves = new Map<number, PlacedChange[]>();
  for (const [row, change] of changes.entries()) {
    const { id, before, after } = change;
    const slot = slots[row] ?? summary.slots++;
    const blob = findPath(reader, branch.tree, sharedPath(id));
    rows.set(slotKey(branch, id), slot).set(fileKey(branch, slot), blob && [id, blob]);
    summary.count += Number(after !== null) - Number(before !== null);
    if (blob && after?.pinned) pinned.set(id, blob);
    else pinned.delete(id);
    listIn(shelves, slot >>> PLACE_BITS).push({ ...change, place: slot & PLACE_MASK });
  }
  for (const [shelf, placed] of shelves)
    summary.totalLength += await restock(table, branch, shelf, placed, rows);
  summary.pinned = [...pinned];
  await table.write(rows.set(summaryKey(branch), summary));
  return summary;
}

/** Adds to `rows` what `changes` make of one shelf, and says by how many terms it grew. */
async function restock(
  table: Table,
  branch: Branch,
  shelf: number,
  changes: PlacedChange[],
  rows: Rows,
): Promise<number> {
  const [oldLengths = []] = await table.getArrays([lengthsKey(branch, shelf)]);
  const size = changes.reduce((most, { place }) => Math.max(most, place + 1), oldLengths.length);
  const lengths = new Uint32Array(size);
  lengths.set(oldLengths);

  const isChanged = new Uint8Array(size);
  const lost = new Set<string>();
  const gained = new Map<string, number[]>();
  let growth = 0;
  for (const { place, before, after } of changes) {
    const terms = termsIn(after);
    isChanged[place] = 1;
    for (const term of termsIn(before)) lost.add(term);
    for (const [term, count] of tally(terms))
      listIn(gained, term).push((count << PLACE_BITS) | place);
    growth += terms.length - (lengths[place] ?? 0);
    lengths[place] = terms.length;
  }
  rows.set(lengthsKey(branch, shelf), lengths);

  const terms = [...new Set([...lost, ...gained.keys()])];
  const stored = await table.getArrays(terms.map((term) => postingsKey(branch, shelf, term)));
  for (const [row, term] of terms.entries()) {
    const old = stored[row] ?? new Uint32Array();
    const kept = lost.has(term) ? old.filter((posting) => !isChanged[posting & PLACE_MASK]) : old;
    const postings = joined(kept, gained.get(term) ?? []);
    rows.set(postingsKey(branch, shelf, term), postings.length > 0 ? postings : undefined);
  }
  return growth;
}

function changesSince(reader: ObjectReader, { tree }: Summary, branch: Branch): NoteChange[] {
  try {
    return changesBetween(reader, tree, branch.tree);
  } catch (error) {
    // The index may have seen a tree that a power cut or a restored backup then took away.
    throw tree && hasCode(error, "DAMAGED") ? new IndexDamage("Notes of another store") : error;
  }
}

/** Every note is found through the same few trees, so each of those is read only once. */
function keepingTrees(reader: NoteReader): NoteReader {
  const trees = new Map<Oid, GitObject>();
  return {
    onDamagedNote: reader.onDamagedNote,
    read(oid) {
      const object = trees.get(oid) ?? reader.read(oid);
      if (object.type === "tree") trees.set(oid, object);
      return object;
    },
  };
}

/** A description counts only if it says something that the note does not start with. */
function termsIn(note: Note | null): string[] {
  if (!note) return [];
  return termsOf(hasOwnDescription(note) ? `${note.description}\n${note.content}` : note.content);
}

function tally(terms: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  return counts;
}

function listIn<Key, Item>(lists: Map<Key, Item[]>, key: Key): Item[] {
  let list = lists.get(key);
  if (!list) lists.set(key, (list = []));
  return list;
}

function joined(first: Uint32Array, second: number[]): Uint32Array {
  const both = new Uint32Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
