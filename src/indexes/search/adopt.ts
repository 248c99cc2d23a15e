/** Stores what a `Gatherer` has made. */

import type { Table } from "../database.ts";
import type { Gathered } from "./gatherer.ts";
import { commitOf, countOf, NONE, PARENT, WIDTH } from "./passages.ts";
import { Revision } from "./revision.ts";
import { passagesKey, type Entry } from "./rows.ts";
import type { Segment } from "./segments.ts";

/**
 * A session that the index has met meanwhile, itself or through a fork, stays as it is there. Its
 * gathered passages then belong to no session.
 */
export async function adopt(table: Table, { segments, sessions }: Gathered): Promise<void> {
  const revision = await Revision.read(table);
  const { passages, status } = revision;
  const base = countOf(passages);
  const roots = new Set<string>();
  for (let passage = 0; passage < base; passage++)
    if (passages.numbers[passage * WIDTH + PARENT] === NONE) roots.add(commitOf(passages, passage));

  const entries = new Map<string, Entry>();
  for (const { root, entry } of sessions) {
    if (!roots.has(root) && !revision.entries.has(entry.id))
      entries.set(entry.id, { ...entry, tip: base + entry.tip });
  }
  if (entries.size === 0) return;

  const firstKey = passagesKey(status.nextSegment);
  revision.add(
    { entries },
    segments.map((segment) => numberedFrom(base, segment)),
  );
  status.refs = null;
  await revision.save(table);
  await table.compact(firstKey);
}

function numberedFrom(base: number, { passages, buckets }: Segment): Segment {
  const numbers = passages.numbers.map((value, at) =>
    at % WIDTH === PARENT && value !== NONE ? base + value : value,
  );
  return { passages: { ...passages, numbers }, buckets };
}
