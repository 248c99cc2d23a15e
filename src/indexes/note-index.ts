import { join } from "node:path";
import { compareText } from "../base/text.ts";
import type { Branch } from "../memory/branches.ts";
import type { NoteHit, NoteIndex } from "../memory/recall.ts";
import type { Store } from "../store/store.ts";
import { lenient } from "../memory/notes.ts";
import { IndexDamage, withTable, type Table } from "./database.ts";
import { rank, type Scored, type Shelf } from "./note-ranking.ts";
import {
  fileKey,
  lengthsKey,
  postingsKey,
  SHELF_SLOTS,
  type NoteFile,
  type Summary,
} from "./note-rows.ts";
import { updateNotes } from "./note-update.ts";
import { queryTermsOf } from "./terms.ts";

/** Of a long prompt, the two ends say what it asks for. */
const QUERY_END_CHARACTERS = 1000;

interface BranchShelf extends Shelf {
  branch: Branch;
  firstSlot: number;
}

/** Ranks notes by BM25, from postings in LevelDB that each question first catches up. */
export class NotePostings implements NoteIndex {
  readonly #store: Store;
  readonly #folder: string;

  constructor(store: Store, indexFolder: string) {
    this.#store = store;
    this.#folder = join(indexFolder, "notes");
  }

  async search(branches: Branch[], query: string, limit: number) {
    const filled = branches.filter(({ tree }) => tree);
    if (filled.length === 0) return { count: 0, pinned: [], matches: [] };
    const terms = queryTermsOf(ends(query));

    return await withTable(this.#store, "notes", this.#folder, async (table) => {
      const summaries: Summary[] = [];
      const shelves: BranchShelf[] = [];
      const pinned: NoteHit[] = [];
      for (const branch of filled) {
        const summary = await updateNotes(lenient(this.#store), table, branch);
        summaries.push(summary);
        shelves.push(...(await shelvesOf(table, branch, summary, terms)));
        for (const [id, blob] of summary.pinned) pinned.push({ branch, id, blob, score: 0 });
      }
      const hits = await hitsOf(table, rank(summaries, shelves, limit));
      hits.sort((a, b) => b.score - a.score || compareText(a.id, b.id));
      const count = summaries.reduce((total, summary) => total + summary.count, 0);
      return { count, pinned, matches: hits.slice(0, limit) };
    });
  }
}

export function ends(query: string): string {
  if (query.length <= 2 * QUERY_END_CHARACTERS) return query;
  return `${query.slice(0, QUERY_END_CHARACTERS)} ${query.slice(-QUERY_END_CHARACTERS)}`;
}

function shelvesOf(
  table: Table,
  branch: Branch,
  { slots }: Summary,
  terms: string[],
): Promise<BranchShelf[]> {
  const reads = Array.from({ length: Math.ceil(slots / SHELF_SLOTS) }, async (_, shelf) => {
    const [lengths = new Uint32Array(), ...postings] = await table.getArrays([
      lengthsKey(branch, shelf),
      ...terms.map((term) => postingsKey(branch, shelf, term)),
    ]);
    return { branch, firstSlot: shelf * SHELF_SLOTS, lengths, postings };
  });
  return Promise.all(reads);
}

async function hitsOf(table: Table, best: Scored<BranchShelf>[]): Promise<NoteHit[]> {
  const files = await table.getMany<NoteFile>(
    best.map(({ shelf, place }) => fileKey(shelf.branch, shelf.firstSlot + place)),
  );
  return best.map(({ shelf: { branch }, score }, row) => {
    const file = files[row];
    if (!file) throw new IndexDamage("A posting leads nowhere");
    const [id, blob] = file;
    return { branch, id, blob, score };
  });
}
