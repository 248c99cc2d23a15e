/** Entries for a stretch of a log, with a marker wherever something is lost. */

import { hash } from "node:crypto";
import { DAMAGE_KIND, type LoggedEvent } from "../../sessions/events.ts";
import { toEntry, withPayloads, type Entry } from "../../sessions/log/entries.ts";
import { turnIdAt } from "../../sessions/names.ts";
import { jsonLine } from "../../store/objects/json.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { eventOf } from "./session-relics.ts";

export interface Stretch {
  first: number;
  last: number;
  /** Whether it ends with a settlement. */
  isTurn: boolean;
  /** The time to give what is made up. */
  at: string;
}

const LOST_PAYLOAD = "[Lost to damage in the store.]";

export function marker(remains: Remains, seq: number, at: string, what: string): Entry {
  const text = `[${what} lost to damage in the store.]`;
  return toEntry(remains, {
    type: "injected",
    kind: DAMAGE_KIND,
    content: [{ type: "text", text }],
    seq,
    at,
  });
}

/** Events keep their seqs. What is lost is added to `losses`. */
export function entriesOf(
  remains: Remains,
  lines: ReadonlyMap<number, Buffer>,
  { first, last, isTurn, at }: Stretch,
  losses: string[],
): Entry[] {
  const entries: Entry[] = [];
  for (let seq = first; seq <= last; seq++) {
    const line = lines.get(seq);
    const event = line && eventOf(line);
    if (event) {
      entries.push(withWhatIsLeft(remains, event, line, losses));
      continue;
    }
    const start = seq;
    while (seq < last && !lines.has(seq + 1)) seq++;
    const range = start === seq ? `${seq}` : `${start} to ${seq}`;
    // A loss that goes on from the commit before is told as one.
    const earlier = new RegExp(`^seq (?=(\\d+))(\\d+ to )?${start - 1}$`).exec(
      losses.at(-1) ?? "",
    )?.[1];
    if (earlier) losses.pop();
    losses.push(earlier ? `seq ${earlier} to ${seq}` : `seq ${range}`);
    const settles = isTurn && seq === last;
    if (start < seq || !settles)
      entries.push(marker(remains, start, at, `What stood at seq ${range} was`));
    if (settles) entries.push(settlement(remains, entries, seq, at));
  }
  return entries;
}

/** Ends the turn that `entries` are of as interrupted. */
export function settlement(remains: Remains, entries: Entry[], seq: number, at: string): Entry {
  const known = entries.map(({ event }) => event).find((event) => "turn_id" in event)?.turn_id;
  const turn_id = known ?? turnIdAt(entries[0]?.event.seq ?? seq, hash("sha1", at, "buffer"));
  return toEntry(remains, {
    type: "turn_settled",
    turn_id,
    settlement: "interrupted",
    dispatched: true,
    seq,
    at,
  });
}

/** A call or a result whose payload is lost keeps its id, so that the two stay paired. */
function withWhatIsLeft(
  remains: Remains,
  event: LoggedEvent,
  line: Buffer,
  losses: string[],
): Entry {
  const stored = ("content" in event ? event.content : []) as { type: string; blobs?: Oid[] }[];
  const content = stored.map((block): { type: string; blobs?: Oid[] } & Record<string, unknown> => {
    const { blobs = [], ...rest } = block;
    if (blobs.every((oid) => remains.typeOf(oid))) return block;
    losses.push(`a payload at seq ${event.seq}`);
    if (block.type === "tool_call") return { ...rest, input: { lost: LOST_PAYLOAD } };
    if (block.type === "tool_result") return { ...rest, output: LOST_PAYLOAD };
    return { type: block.type === "reasoning" ? "reasoning" : "text", text: LOST_PAYLOAD };
  });
  const blobs = content.flatMap((block) => block.blobs ?? []);
  const isSame = content.every((block, position) => block === stored[position]);
  const kept = isSame ? line : Buffer.from(jsonLine({ ...event, content }));
  // States and subjects are made from text, which a block that is in a blob lacks here.
  const whole = { ...event, ...("content" in event && { content }) } as LoggedEvent;
  return { event: blobs.length > 0 ? withPayloads(remains, whole) : whole, line: kept, blobs };
}
