import { join } from "node:path";
import { compareText } from "../base/text.ts";
import type { Branch } from "../memory/branches.ts";
import type { NoteHit, NoteIndex } from "../memory/recall.ts";
import type { Store } from "../store/store.ts";
import { withTable } from "./database.ts";
import { postingsKey, updateNotes, type Postings, type Shelf } from "./note-postings.ts";
import { termsOf } from "./terms.ts";

/** BM25's usual constants: how soon a repeated term stops counting, and how much length does. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** Of a long prompt, the two ends say what it asks for. */
const QUERY_END_CHARACTERS = 1000;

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
    if (filled.length === 0) return { pinned: [], matches: [] };
    const terms = [...new Set(termsOf(ends(query)))];

    const shelves = await withTable(this.#store, "notes", this.#folder, async (table) => {
      const found: Found[] = [];
      for (const branch of filled) {
        const shelf = await updateNotes(this.#store, table, branch);
        const postings = await table.getMany<Postings>(
          terms.map((term) => postingsKey(branch, term)),
        );
        found.push({ branch, shelf, postings });
      }
      return found;
    });
    const pinned = shelves.flatMap(({ branch, shelf }) =>
      shelf.pinned.map((id) => ({ branch, id, score: 0 })),
    );
    return { pinned, matches: rank(shelves, terms.length, limit) };
  }
}

interface Found {
  branch: Branch;
  shelf: Shelf;
  /** For each term of the query. */
  postings: (Postings | undefined)[];
}

function ends(query: string): string {
  if (query.length <= 2 * QUERY_END_CHARACTERS) return query;
  return `${query.slice(0, QUERY_END_CHARACTERS)} ${query.slice(-QUERY_END_CHARACTERS)}`;
}

/** The branches count as one collection, so that their scores can be compared. */
function rank(found: Found[], termCount: number, limit: number): NoteHit[] {
  const total = (part: (each: Found) => number) => found.reduce((sum, each) => sum + part(each), 0);
  const notes = total(({ shelf }) => shelf.count);
  const meanLength = total(({ shelf }) => shelf.totalLength) / notes;
  const rarities = Array.from({ length: termCount }, (_, term) => {
    const holders = total(({ postings }) => (postings[term]?.length ?? 0) / 2);
    return Math.log(1 + (notes - holders + 0.5) / (holders + 0.5));
  });

  const hits = found.flatMap(({ branch, shelf, postings }) => {
    const scores = new Float64Array(shelf.ids.length);
    for (const [term, list = []] of postings.entries()) {
      addScores(scores, list, rarities[term] ?? 0, shelf.lengths, meanLength);
    }
    return bestSlots(scores, limit).map((slot) => ({
      branch,
      id: shelf.ids[slot] ?? "",
      score: scores[slot] ?? 0,
    }));
  });
  return hits.sort((a, b) => b.score - a.score || compareText(a.id, b.id)).slice(0, limit);
}

function addScores(
  scores: Float64Array,
  postings: Postings,
  rarity: number,
  lengths: number[],
  meanLength: number,
): void {
  const weight = rarity * (SATURATION + 1);
  const base = SATURATION * (1 - LENGTH_WEIGHT);
  const perTerm = (SATURATION * LENGTH_WEIGHT) / meanLength;
  for (let at = 0; at < postings.length; at += 2) {
    const slot = postings[at] ?? 0;
    const count = postings[at + 1] ?? 0;
    scores[slot] =
      (scores[slot] ?? 0) + (weight * count) / (count + base + perTerm * (lengths[slot] ?? 0));
  }
}

/** The slots of the `limit` highest scores, and of any that tie with the last. */
function bestSlots(scores: Float64Array, limit: number): number[] {
  const cut = Math.max(scores.toSorted()[scores.length - limit] ?? 0, Number.MIN_VALUE);
  const slots: number[] = [];
  for (let slot = 0; slot < scores.length; slot++) if ((scores[slot] ?? 0) >= cut) slots.push(slot);
  return slots;
}
