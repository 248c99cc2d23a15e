import { hash } from "node:crypto";
import fc from "fast-check";
import { NotePostings } from "../../src/indexes/note-index.ts";
import { SHELF_SLOTS } from "../../src/indexes/note-rows.ts";
import { termsOf } from "../../src/indexes/terms.ts";
import { encodeNote, newNote, newNoteId, sharedPath } from "../../src/memory/note.ts";
import { recall } from "../../src/memory/recall.ts";
import { hashObject } from "../../src/store/objects/object.ts";
import { editTree } from "../../src/store/objects/tree.ts";
import { AT_EPOCH } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

const idOf = (number) => newNoteId(hash("sha1", String(number), "buffer"));

/** One branch of notes and a real index of it. Objects stay in memory, so that many are cheap. */
function newBranch() {
  const objects = new Map();
  const store = {
    read: (oid) => objects.get(oid),
    write(type, data) {
      const oid = hashObject({ type, data });
      objects.set(oid, { type, data });
      return oid;
    },
    withLock: (_, work) => work(),
  };
  const branch = { scope: "project", ref: "refs/heads/notes", tree: undefined };
  const texts = new Map();
  const blobOf = (id, text) =>
    store.write("blob", encodeNote({ ...newNote(text, {}, AT_EPOCH), id }));
  /** A text of `null` forgets the note. */
  const change = (changes) => {
    for (const [id, text] of changes) {
      if (text) texts.set(id, text);
      else texts.delete(id);
    }
    const files = changes.map(([id, text]) => [sharedPath(id), text && blobOf(id, text)]);
    branch.tree = editTree(store, branch.tree, files);
  };
  const index = new NotePostings(store, scratchFolder("index"));
  return { store, branch, texts, blobOf, change, index };
}

/** BM25 straight from its definition, best first. */
function textbookRanking(texts, query) {
  const notes = Array.from(texts, ([id, text]) => ({ id, terms: text.split(" "), score: 0 }));
  const meanLength = notes.reduce((sum, { terms }) => sum + terms.length, 0) / notes.length;
  for (const word of query.split(" ")) {
    const holders = notes.filter(({ terms }) => terms.includes(word));
    const rarity = Math.log(1 + (notes.length - holders.length + 0.5) / (holders.length + 0.5));
    for (const note of holders) {
      const count = note.terms.filter((term) => term === word).length;
      const damping = 1.2 * (0.25 + (0.75 * note.terms.length) / meanLength);
      note.score += (rarity * count * 2.2) / (count + damping);
    }
  }
  return notes
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1));
}

test("notes on several shelves rank as BM25 defines, with ties in order of id", async () => {
  const { branch, texts, blobOf, change, index } = newBranch();
  const expectTextbook = async (query, limit) => {
    const { count, matches } = await index.search([branch], query, limit);
    const expected = textbookRanking(texts, query).slice(0, limit);
    expect(count).toBe(texts.size);
    expect(matches.map(({ id, blob, score }) => [id, blob, score])).toEqual(
      expected.map(({ id, score }) => [id, blobOf(id, texts.get(id)), expect.closeTo(score, 9)]),
    );
  };
  const textOf = (number) => `${"red ".repeat(number % 4)}w${number % 97} w${number % 1009}`;
  change(Array.from({ length: SHELF_SLOTS - 2 }, (_, number) => [idOf(number), textOf(number)]));
  await expectTextbook("red w5", 24);

  change(["a", "b", "c", "d"].map((name) => [idOf(name), "w5 cyan"]));
  await expectTextbook("cyan w5", 3);

  change([
    [idOf(5), null],
    [idOf(6), "cyan ".repeat(300).trim()],
    ...["a", "b", "c"].map((name) => [idOf(name), name === "a" ? "red" : null]),
  ]);
  await expectTextbook("cyan w5 w6", 500);
  await expectTextbook("red", 1);
});

test("a memory that only seems vast is still given whole while it fits", async () => {
  const { store, branch, change, index } = newBranch();
  change(["00a", "00b", "00c"].map((start) => [`note_${start}`, `About ${start}`]));
  const given = async (others) => {
    const budget = { pinned: 0, others, sizeOf: () => 1 };
    const { standing, matches } = await recall(store, index, [branch], "00b", budget);
    return [standing.length, matches.length];
  };
  expect(await given(3)).toEqual([3, 0]);
  expect(await given(2)).toEqual([0, 1]);
});

test("ASCII has the same terms alone as beside other characters", () => {
  const unit = fc.oneof(
    fc.constantFrom(..."abeXYZ09"),
    fc.string({ unit: "binary-ascii", maxLength: 1 }),
  );
  const property = fc.property(fc.string({ unit, maxLength: 60, size: "max" }), (text) => {
    expect(termsOf(text)).toEqual(termsOf(`${text}—`));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
