/** The events that begin and end turns. A list of turns needs no others, and they are few. */

import { Recent } from "../../base/recent.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import { promptOf, type LoggedEvent } from "../events.ts";
import type { Chunks } from "./chunks.ts";
import { parseLines } from "./entries.ts";

/** About 600 MB of log. */
const CHUNKS_KEPT = 4096;
/** An outline that is mostly its chunk would save little, and take much room. */
const LONGEST_KEPT = 16 << 10;

const outlines = new WeakMap<ObjectReader, Recent<Oid, { events?: LoggedEvent[] }>>();

/** Newest first. A chunk never changes, so `reader` mostly reads each once. Do not change the events. */
export function* outlineOf(reader: ObjectReader, chunks: Chunks): Generator<LoggedEvent> {
  const recent = outlines.get(reader) ?? new Recent(CHUNKS_KEPT);
  outlines.set(reader, recent);
  for (const [oid, read] of chunks.files()) {
    const kept = recent.obtain(oid, () => ({}));
    const events = kept.events ?? parseLines(read()).filter(isBoundary).reverse();
    if (!kept.events && JSON.stringify(events).length <= LONGEST_KEPT) kept.events = events;
    yield* events;
  }
}

function isBoundary(event: LoggedEvent): boolean {
  return event.type === "turn_settled" || promptOf(event) !== undefined;
}
