/** Keeps an import from bringing back a note, or words of one, that a purge took out. */

import { hash } from "node:crypto";
import { basename } from "node:path";
import { PURGED } from "../base/purged.ts";
import type { RefReader } from "../store/draft.ts";
import { readTombstones } from "../store/tombstones.ts";
import type { Note } from "./note.ts";

/** Less of a line than this would be found in unrelated files. */
const SHORTEST_CONTEXT = 8;

/** Of the name of the file that a note came from, by which a copy of that file is known. */
export function fileDigestOf({ source }: Note): string | undefined {
  return source.path && hash("sha256", basename(source.path)).slice(0, 16);
}

/** Gives the test for a file's note. `held` are the notes that memory has now. */
export function purgedTest(reader: RefReader, project: string, held: readonly Note[]) {
  const tombstones = readTombstones(reader);
  const ids = new Set(tombstones.flatMap(({ notes }) => notes));
  const here = tombstones.filter((one) => one.project === project || one.project === null);
  const files = new Set(here.flatMap((one) => one.files));
  const scrubbed = held.filter(({ source, content }) => source.path && content.includes(PURGED));
  for (const note of tombstones.length > 0 ? scrubbed : []) files.add(fileDigestOf(note) ?? "");
  const lines = (tombstones.length > 0 ? scrubbed : [])
    .flatMap(({ content }) => content.split("\n"))
    .map((line) => line.split(PURGED))
    .filter((pieces) => pieces.length > 1 && pieces.join("").trim().length >= SHORTEST_CONTEXT);
  return (note: Note): boolean =>
    ids.has(note.id) ||
    files.has(fileDigestOf(note) ?? "") ||
    lines.some((pieces) => pieces.every((piece) => note.content.includes(piece)));
}
