/**
 * Stamps tell a purged line of history from one that was started later under its name. The id of
 * its first commit would do that too, but would let the contents be guessed.
 */

import { chunksOf, readTip, type Tip } from "../../sessions/log/branch.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import { readCommit } from "../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import type { Tips } from "../refs.ts";

/** The commits of `ref` that have no parent, and their stamps. */
export function* rootsOf(reader: ObjectReader, tips: Tips, ref: string): Generator<[Oid, string]> {
  const tip = tips.get(ref);
  const commits = new Set(tip ? [tip] : []);
  for (const oid of commits) {
    const { parents, time, trailers } = readCommit(reader, oid);
    for (const parent of parents) commits.add(parent);
    if (parents.length === 0)
      yield [oid, [ref, time, trailers.Order ?? trailers.Session ?? ""].join(" ")];
  }
}

/** A fork that a sync made began as a line of its original, whose history still holds that line. */
export function lineStampOf(reader: ObjectReader, head: Oid): string | undefined {
  const tip = readTip(reader, head);
  const { family, forked_from } = tip.state;
  return family && forked_from ? stampAt(reader, tip, forked_from.seq + 1) : undefined;
}

/** The seq at which one of `lines` starts, if that is among those that `tip` has after `seq`. */
export function lineStartIn(reader: ObjectReader, tip: Tip, seq: number, lines: Iterable<string>) {
  for (const line of lines) {
    const start = Number(line.split(" ")[1]);
    const isAdded = start > seq && start < tip.state.progress.next_seq;
    if (isAdded && stampAt(reader, tip, start) === line) return start;
  }
  return undefined;
}

function stampAt(reader: ObjectReader, tip: Tip, seq: number): string | undefined {
  const { id, family = id } = tip.state;
  const [event] = chunksOf(reader, tip).from(seq);
  const turn = event && "turn_id" in event ? event.turn_id : "";
  return event && [SESSION_REFS + family, event.seq, event.at, turn].join(" ");
}
