import { type ObjectReader, type Oid } from "../store/objects/object.ts";
import type { Branch } from "./branches.ts";
import { newestFirst, type Note } from "./note.ts";
import { notesIn, readNote } from "./notes.ts";

export interface NoteHit {
  branch: Branch;
  id: string;
  /** The note's file in the tree of `branch`. */
  blob: Oid;
  score: number;
}

/** Answers about many notes at once, for the branches exactly as they are given. */
export interface NoteIndex {
  /** How many notes there are, the pinned ones, and up to `limit` that match `query`, best first. */
  search(
    branches: Branch[],
    query: string,
    limit: number,
  ): Promise<{ count: number; pinned: NoteHit[]; matches: NoteHit[] }>;
}

/** The notes for one turn. */
export interface Recall {
  /** The same from turn to turn, so that a provider can cache them. */
  standing: Note[];
  /** Chosen for this prompt, best first. */
  matches: Note[];
  /** Pinned notes that there was no room for. */
  crowdedOut: Note[];
}

export interface Budget {
  /** What pinned notes may take together. */
  pinned: number;
  /** What the others may. */
  others: number;
  /** At least 1. */
  sizeOf: (note: Note) => number;
}

const MOST_MATCHES = 24;

/** All of memory while it fits `budget.others`, and after that the pinned notes and the best matches. */
export async function recall(
  reader: ObjectReader,
  index: NoteIndex,
  branches: Branch[],
  prompt: string,
  budget: Budget,
): Promise<Recall> {
  const search = () => index.search(branches, prompt, MOST_MATCHES);
  // Counting a vast memory is cheaper than reading until it overflows. A small one needs no index.
  const early = seemsVast(reader, branches) ? await search() : undefined;
  const mayFit = !early || early.count <= budget.others;
  const everything = mayFit && allWithin(reader, branches, budget);
  // Oldest first, so that a new note only adds to the end of what is cached.
  if (everything)
    return { standing: everything.sort(newestFirst).reverse(), matches: [], crowdedOut: [] };

  const hits = early ?? (await search());
  const pinned = notesOf(reader, hits.pinned).sort(newestFirst);
  const standing = within(pinned, budget.pinned, budget.sizeOf);
  const given = new Set(standing.map(({ id }) => id));
  const others = notesOf(
    reader,
    hits.matches.filter(({ id }) => !given.has(id)),
  );
  const matches = within(
    others.map((note) => excerpt(note, budget)),
    budget.others,
    budget.sizeOf,
  );
  return {
    standing: standing.reverse(),
    matches,
    crowdedOut: pinned.filter(({ id }) => !given.has(id)),
  };
}

export function notesOf(reader: ObjectReader, hits: NoteHit[]): Note[] {
  return hits.flatMap(({ id, blob }) => readNote(reader, id, blob) ?? []);
}

/** Ids are random, so three that share a given two characters suggest thousands of notes. */
function seemsVast(reader: ObjectReader, branches: Branch[]): boolean {
  return branches.some(({ tree }) => {
    const [, , third] = notesIn(reader, tree, "00");
    return third !== undefined;
  });
}

function allWithin(
  reader: ObjectReader,
  branches: Branch[],
  { others, sizeOf }: Budget,
): Note[] | undefined {
  const notes: Note[] = [];
  for (const { tree } of branches) {
    for (const note of notesIn(reader, tree)) {
      if ((others -= sizeOf(note)) < 0) return undefined;
      notes.push(note);
    }
  }
  return notes;
}

/** A character counts as less than a token, so this much of any note fits. */
function excerpt(note: Note, { others, sizeOf }: Budget): Note {
  if (sizeOf(note) <= others) return note;
  return {
    ...note,
    content: `${note.content.slice(0, others * 0.9)}\n[The rest of this note is left out.]`,
  };
}

/** A note that is too large is passed over, and smaller ones after it still get their chance. */
function within(notes: Note[], room: number, sizeOf: Budget["sizeOf"]): Note[] {
  const kept: Note[] = [];
  for (const note of notes) {
    if (sizeOf(note) > room) continue;
    room -= sizeOf(note);
    kept.push(note);
  }
  return kept;
}
