/**
 * A place says where the text was, and nothing of what it was. A machine that still has the old
 * commit reads the text back from there, and knows it for the right one by what that commit becomes.
 */

import { treeOf } from "../../store/branch.ts";
import { readCommit, type Commit } from "../../store/objects/commit.ts";
import { readAs, type ObjectReader, type Oid } from "../../store/objects/object.ts";
import { changedPaths, findPath } from "../../store/objects/tree.ts";
import { historyFor, type Bench } from "../eraser.ts";
import { kindOfRef, type Tips } from "../refs.ts";
import { Rehearsal } from "../rehearsal.ts";
import type { Place } from "../../store/tombstones.ts";
import { Needle } from "./needle.ts";
import { scrubberOf } from "./scrubber.ts";

/** Whether the ref's commits can be on another machine, or in a backup. */
function travels(ref: string): boolean {
  return ref.startsWith("refs/heads/") || kindOfRef(ref) === "checkpoints";
}

/** The commit itself, then the files that it changed. A path may hold an old id, so none is named. */
function* partsOf(reader: ObjectReader, oid: Oid, { tree, parents }: Commit) {
  yield () => readAs(reader, oid, "commit");
  for (const path of changedPaths(reader, treeOf(reader, parents[0]), tree)) {
    yield () => {
      const found = findPath(reader, tree, path);
      return found ? reader.read(found).data : Buffer.alloc(0);
    };
  }
}

/** Notes where the text first appears on each line of history. */
export class PlaceFinder {
  readonly #reader: ObjectReader;
  readonly #needle: Needle;
  readonly #found = new Map<Oid, Omit<Place, "becomes">>();
  /** The commits that have a place, or an ancestor with one. */
  readonly #covered = new Set<Oid>();

  constructor(reader: ObjectReader, needle: Needle) {
    this.#reader = reader;
    this.#needle = needle;
  }

  /** Tell it of each commit that the purge changes, parents first. */
  visit(ref: string, oid: Oid): void {
    if (!travels(ref)) return;
    const commit = readCommit(this.#reader, oid);
    if (commit.parents.some((parent) => this.#covered.has(parent))) {
      this.#covered.add(oid);
      return;
    }
    for (const [part, read] of [...partsOf(this.#reader, oid, commit)].entries()) {
      const span = this.#needle.locate(read());
      if (!span) continue;
      this.#found.set(oid, { ref, time: commit.time, part, ...span });
      this.#covered.add(oid);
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
      const text = textAt([...partsOf(reader, oid, commit)][place.part]?.(), place);
      if (text === undefined || Needle.objection(text)) continue;
      const [needle, writer] = [new Needle(text), new Rehearsal(reader)];
      // A session's commits seldom hold another's handle, which spares reading every session.
      const related = [...tips].filter(([name]) => name === ref || name === place.ref);
      const known = kindOfRef(ref) === "session" ? new Map(related) : tips;
      const confirms = (among: Tips) =>
        historyFor({ writer }, tips, scrubberOf(writer, among, needle).commit).rewrite(ref, oid) ===
        place.becomes;
      if (confirms(known) || (known !== tips && ref === place.ref && confirms(tips))) return needle;
    }
  }
  return undefined;
}

function textAt(bytes: Buffer | undefined, { start, length, escapes }: Place): string | undefined {
  if (!bytes || bytes.length < start + length) return undefined;
  let text = bytes.toString("utf8", start, start + length);
  try {
    for (let left = escapes; left > 0; left--) text = JSON.parse(`"${text}"`) as string;
    return text;
  } catch {
    // Another commit of the same second has something else there.
    return undefined;
  }
}
