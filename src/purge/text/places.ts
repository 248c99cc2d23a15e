/**
 * A place says where the text was, and nothing of what it was. A machine that still has the old
 * commit reads the text back from there, and knows it for the right one by what that commit becomes.
 */

import { soundNote } from "../../memory/soundness.ts";
import { treeOf } from "../../store/branch.ts";
import { readCommit, type Commit } from "../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import { changedPaths, findPath } from "../../store/objects/tree.ts";
import { historyFor, type Bench } from "../eraser.ts";
import { kindOfRef, type Tips } from "../refs.ts";
import { Rehearsal } from "../rehearsal.ts";
import type { Place } from "../../store/tombstones.ts";
import { Needle } from "./needle.ts";
import { passageIn, readPassage } from "./passages.ts";
import { scrubberOf } from "./scrubber.ts";

/** Whether the ref's commits can be on another machine, or in a backup. */
function travels(ref: string): boolean {
  return ref.startsWith("refs/heads/") || kindOfRef(ref) === "checkpoints";
}

/** Enough that some outlast what another machine has purged meanwhile. */
const PLACES_PER_BRANCH = 8;

/** The commit itself, then the files that it changed. A path may hold an old id, so none is named. */
function partsOf(reader: ObjectReader, { tree, parents }: Commit): (string | undefined)[] {
  return [undefined, ...changedPaths(reader, treeOf(reader, parents[0]), tree)];
}

/** No purge changes `version`, which tells this revision of the note from all others. */
function noteAt(reader: ObjectReader, { trailers }: Commit, blob: Oid, path: string | undefined) {
  const note = trailers.Order && path?.endsWith(".md") && soundNote(reader.read(blob).data);
  return note ? { version: `${note.id} ${trailers.Order}`, content: note.content } : undefined;
}

/** Notes where the text first appears on each line of history. */
export class PlaceFinder {
  readonly #reader: ObjectReader;
  readonly #needle: Needle;
  readonly #found = new Map<Oid, Omit<Place, "becomes">>();
  /** For each commit, how many places it and its ancestors have. */
  readonly #counts = new Map<Oid, number>();

  constructor(reader: ObjectReader, needle: Needle) {
    this.#reader = reader;
    this.#needle = needle;
  }

  /** Tell it of each commit that the purge changes, parents first, and of its new `tree`. */
  visit(ref: string, oid: Oid, tree: Oid | undefined): void {
    if (!travels(ref)) return;
    const commit = readCommit(this.#reader, oid);
    const count = Math.max(0, ...commit.parents.map((parent) => this.#counts.get(parent) ?? 0));
    this.#counts.set(oid, count);
    // A session has spots besides.
    if (count >= (["memory", "state"].includes(kindOfRef(ref)) ? PLACES_PER_BRANCH : 1)) return;
    // The commit itself comes last, since only a file can confirm the text on its own.
    for (const [part, path] of [...partsOf(this.#reader, commit).entries()].reverse()) {
      const holder = path === undefined ? oid : findPath(this.#reader, commit.tree, path);
      const span = holder && this.#needle.locate(this.#reader.read(holder).data);
      if (!span) continue;
      const file = path === undefined ? undefined : findPath(this.#reader, tree, path);
      const held = noteAt(this.#reader, commit, holder, path);
      const passage = held && passageIn(held.content, this.#needle);
      const note = passage && { version: held.version, ...passage };
      this.#found.set(oid, { ref, time: commit.time, part, ...span, file, note });
      this.#counts.set(oid, count + 1);
      return;
    }
  }

  places(became: ReadonlyMap<Oid, Oid | null>): Place[] {
    return [...this.#found].flatMap(([oid, place]) => {
      const becomes = became.get(oid);
      return becomes && becomes !== oid ? { ...place, becomes } : [];
    });
  }
}

/** The text, if `tips` lead to a commit that still has it at one of `places`. */
export function readBack(bench: Bench, tips: Tips, places: readonly Place[]): Needle | undefined {
  const { writer: reader, isClean } = bench;
  const byTime = new Map<number, Place[]>();
  for (const place of places) byTime.set(place.time, [...(byTime.get(place.time) ?? []), place]);
  const suspects: { ref: string; oid: Oid; commit: Commit }[] = [];
  const seen = new Set<Oid>();
  for (const [ref, tip] of byTime.size > 0 ? tips : []) {
    const stack = travels(ref) ? [tip] : [];
    for (let oid = stack.pop(); oid; oid = stack.pop()) {
      if (seen.has(oid) || isClean?.(oid)) continue;
      seen.add(oid);
      const commit = readCommit(reader, oid);
      if (byTime.has(commit.time)) suspects.push({ ref, oid, commit });
      stack.push(...commit.parents);
    }
  }

  for (const { ref, oid, commit } of suspects) {
    for (const place of byTime.get(commit.time) ?? []) {
      if (oid === place.becomes) continue;
      if (kindOfRef(ref) !== kindOfRef(place.ref)) continue;
      const path = partsOf(reader, commit)[place.part];
      if (place.part > 0 && path === undefined) continue;
      const holder = path === undefined ? oid : findPath(reader, commit.tree, path);
      if (!holder || holder === place.file) continue;
      const { note } = place;
      const held = note && noteAt(reader, commit, holder, path);
      const inNote = held && held.version === note.version && readPassage(held.content, note);
      if (inNote) return inNote;

      const needle = Needle.at(reader.read(holder).data, place);
      if (!needle) continue;
      const writer = new Rehearsal(reader);
      // A session's commits seldom hold another's handle, which spares reading every session.
      const related = [...tips].filter(([name]) => name === ref || name === place.ref);
      const known = kindOfRef(ref) === "session" ? new Map(related) : tips;
      const confirms = (among: Tips) => {
        const history = historyFor({ writer }, tips, scrubberOf(writer, among, needle).commit);
        const result = history.rewrite(ref, oid);
        if (result === place.becomes) return true;
        if (!result || !place.file || path === undefined) return false;
        return findPath(writer, treeOf(writer, result), path) === place.file;
      };
      if (confirms(known) || (known !== tips && ref === place.ref && confirms(tips))) return needle;
    }
  }
  return undefined;
}
