/** What the index of notes stores, and how it follows a memory branch. */

import { hasCode } from "../base/errors.ts";
import type { Branch } from "../memory/branches.ts";
import { hasOwnDescription, type Note } from "../memory/note.ts";
import { changesBetween, type NoteChange } from "../memory/notes.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import { IndexDamage, type Table } from "./database.ts";
import { termsOf } from "./terms.ts";

/** Raise it with any change to these rows or to the terms, and the index is rebuilt. */
const VERSION = 1;

/** `s/<ref>`: a branch's notes as of `tree`. Each has a slot, its place in `ids` and `lengths`. */
export interface Shelf {
  version: number;
  tree: Oid | undefined;
  ids: string[];
  /** In terms. */
  lengths: number[];
  count: number;
  totalLength: number;
  pinned: string[];
}

/** `t/<ref>/<term>`: slots, each followed by how often its note has the term. */
export type Postings = number[];

export function postingsKey({ ref }: Branch, term: string): string {
  return `t/${ref}/${term}`;
}

/** Brings the rows of `branch` to its tree, in one write. */
export async function updateNotes(
  reader: ObjectReader,
  table: Table,
  branch: Branch,
): Promise<Shelf> {
  const key = `s/${branch.ref}`;
  const [shelf = emptyShelf()] = await table.getMany<Shelf>([key]);
  if (shelf.version !== VERSION) throw new IndexDamage("Another version");
  if (shelf.tree === branch.tree) return shelf;

  const slots = new Map(shelf.ids.map((id, slot) => [id, slot]));
  const pinned = new Set(shelf.pinned);
  const changedSlots = new Set<number>();
  /** Every term that a changed note had or has, with the postings that it gains. */
  const gains = new Map<string, Postings>();
  for (const { id, before, after } of changesSince(reader, shelf, branch)) {
    const slot = slots.get(id) ?? shelf.ids.push(id) - 1;
    const terms = termsIn(after);
    changedSlots.add(slot);
    for (const term of termsIn(before)) if (!gains.has(term)) gains.set(term, []);
    for (const [term, count] of tally(terms)) {
      if (!gains.has(term)) gains.set(term, []);
      gains.get(term)?.push(slot, count);
    }
    shelf.count += Number(after !== null) - Number(before !== null);
    shelf.totalLength += terms.length - (shelf.lengths[slot] ?? 0);
    shelf.lengths[slot] = terms.length;
    if (after?.pinned) pinned.add(id);
    else pinned.delete(id);
  }

  const keys = Array.from(gains.keys(), (term) => postingsKey(branch, term));
  const stored = await table.getMany<Postings>(keys);
  const rows = new Map<string, unknown>();
  for (const [row, gained] of [...gains.values()].entries()) {
    const kept =
      stored[row]?.filter((_, at, list) => !changedSlots.has(list[at - (at % 2)] ?? 0)) ?? [];
    rows.set(keys[row] ?? "", kept.length + gained.length > 0 ? kept.concat(gained) : undefined);
  }
  const updated = { ...shelf, tree: branch.tree, pinned: [...pinned] };
  await table.write(rows.set(key, updated));
  return updated;
}

function emptyShelf(): Shelf {
  return {
    version: VERSION,
    tree: undefined,
    ids: [],
    lengths: [],
    count: 0,
    totalLength: 0,
    pinned: [],
  };
}

function changesSince(reader: ObjectReader, shelf: Shelf, branch: Branch): NoteChange[] {
  try {
    return changesBetween(reader, shelf.tree, branch.tree);
  } catch (error) {
    // The index may have seen a tree that a power cut or a restored backup then took away.
    throw shelf.tree && hasCode(error, "DAMAGED")
      ? new IndexDamage("Notes of another store")
      : error;
  }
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
