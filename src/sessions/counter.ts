import { ulid } from "../base/ids.ts";
import { readDocument, writeDocument } from "../store/document.ts";
import type { Draft, RefReader } from "../store/draft.ts";

/** What one store counts across all of its sessions. */
export interface Counter {
  /** Tells this store from the ones that it syncs with. */
  home: string;
  /** Follows the clock, but never goes back when the clock does. */
  order: number;
  /** How many handles have been given out. */
  handles: number;
}

export const COUNTER_REF = "refs/local/counter";

export function readCounter(reader: RefReader): Counter | undefined {
  return readDocument(reader, COUNTER_REF) as Counter | undefined;
}

/** Takes the next place in the order of activity, and `handles` new handle numbers. */
export function tick(draft: Draft, now: number, handles = 0): Counter {
  const last = readCounter(draft) ?? { home: ulid(now), order: 0, handles: 0 };
  const order = Math.max(Math.floor(now), last.order + 1);
  const next = { home: last.home, order, handles: last.handles + handles };
  writeDocument(draft, COUNTER_REF, next);
  return next;
}

/** Sees to it that handles from now on have numbers above `highest`. */
export function skipHandles(draft: Draft, now: number, highest: number): void {
  const lacking = highest - (readCounter(draft)?.handles ?? 0);
  if (lacking > 0) tick(draft, now, lacking);
}
