/** Where two lines of history part, found without reading what lies before that. */

import { orderOf } from "../../memory/revisions.ts";
import { readCommit, type Commit } from "../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";

export interface Divergence {
  /** The latest commits that both have. Several after a criss-cross, none if they are unrelated. */
  bases: Oid[];
  /** The commits that only the first has, and only the second, newest first. */
  only: [Oid[], Oid[]];
}

const [FIRST, SECOND, BOTH, BEHIND] = [1, 2, 3, 4];

/**
 * Walks back from both tips, newest first, until all that is left lies behind a common commit.
 * isomorphic-git's search is asynchronous, and so cannot be part of a transaction. A wrong clock
 * can make the walk longer and add an older base, but never hides the right one.
 */
export function diverge(reader: ObjectReader, first: Oid, second: Oid): Divergence {
  const marks = new Map<Oid, number>();
  const frontier: { oid: Oid; commit: Commit; order: number }[] = [];
  const markOf = (oid: Oid) => marks.get(oid) ?? 0;
  const reach = (oid: Oid, mark: number) => {
    if ((markOf(oid) & mark) === mark) return;
    marks.set(oid, markOf(oid) | mark);
    const commit = readCommit(reader, oid);
    const order = orderOf(commit);
    const place = frontier.findIndex((other) => other.order >= order);
    frontier.splice(place < 0 ? frontier.length : place, 0, { oid, commit, order });
  };

  reach(first, FIRST);
  reach(second, SECOND);
  const visited = new Set<Oid>();
  while (frontier.some(({ oid }) => markOf(oid) < BEHIND)) {
    const next = frontier.pop();
    if (!next) break;
    visited.add(next.oid);
    const mark = markOf(next.oid);
    for (const parent of next.commit.parents) reach(parent, mark === BOTH ? BOTH | BEHIND : mark);
  }
  const marked = (mark: number) => [...visited].filter((oid) => markOf(oid) === mark);
  return { bases: marked(BOTH).sort(), only: [marked(FIRST), marked(SECOND)] };
}

/** Whether `commit` is `tip` or one of its ancestors. */
export function contains(reader: ObjectReader, tip: Oid | undefined, commit: Oid): boolean {
  if (tip === undefined) return false;
  return tip === commit || diverge(reader, tip, commit).bases.includes(commit);
}
