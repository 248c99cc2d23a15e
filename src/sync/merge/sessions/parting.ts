/** Where two logs stop saying the same. Commits cannot tell: each machine's import makes its own. */

import { hash } from "node:crypto";
import { differOnlyInSecrets } from "../../../secrets/redactor.ts";
import type { LoggedEvent } from "../../../sessions/events.ts";
import { chunksOf, type Tip } from "../../../sessions/log/branch.ts";
import { withPayloads } from "../../../sessions/log/entries.ts";
import { jsonLine } from "../../../store/objects/json.ts";
import type { ObjectReader } from "../../../store/objects/object.ts";

/** One thing that was said or done, and whose loss would matter. */
export interface Utterance {
  readonly seq: number;
  readonly at: string;
  /** The source record, if it was imported from another tool. */
  readonly record: string | undefined;
  /** Equal for the same utterance, wherever it lies in a log. */
  readonly digest: string;
  /** What that is the digest of. */
  readonly json: string;
}

/** The origins that name no record. */
const MARKERS = new Set(["adapter", "export", "stand-in"]);

/** The first utterance of each log, from `seq` on, that the other does not have in its place. */
export function partingOf(reader: ObjectReader, a: Tip, b: Tip, seq: number) {
  const [left, right] = [utterancesOf(reader, a, seq), utterancesOf(reader, b, seq)];
  for (;;) {
    const [one, other] = [left.next().value, right.next().value];
    if (!one || !other || !differOnlyInSecrets(one.json, other.json)) return [one, other] as const;
  }
}

function* utterancesOf(
  reader: ObjectReader,
  tip: Tip,
  from: number,
): Generator<Utterance, undefined> {
  for (const event of chunksOf(reader, tip).from(from)) {
    const { seq, at, origin, type } = event;
    if (origin === "stand-in") continue;
    const record = origin === undefined || MARKERS.has(origin) ? undefined : origin;
    // An adapter says a turn again, later, if it was still pending on the machine that began it.
    const identity = record ?? (origin === "adapter" ? origin : [at, turnOf(event)]);
    for (const part of partsOf(withPayloads(reader, event))) {
      const json = jsonLine([identity, type, part]);
      yield { seq, at, record, digest: hash("sha256", json), json };
    }
  }
}

/** Blocks count one by one, since a record that grew between two imports is split over two events. */
function partsOf(event: LoggedEvent): unknown[] {
  switch (event.type) {
    case "message":
    case "turn_retried":
    case "turn_continued":
    case "delivered":
      // An export lacks reasoning, and is the same conversation all the same.
      return event.content.filter(({ type }) => type !== "reasoning");
    case "rewind":
    case "redo":
      return [[event.after, event.only]];
    case "goal_changed":
      return event.goal?.objective === undefined ? [] : [event.goal.objective];
    default:
      return [];
  }
}

function turnOf(event: LoggedEvent): string | null {
  return "turn_id" in event ? event.turn_id : null;
}
