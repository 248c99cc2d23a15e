/**
 * A spot says which event held the text. Unlike a place, it holds for a machine whose commits
 * differ: one that imported the same source by itself, or has made a purge of its own.
 */

import { isObject, type LoggedEvent } from "../../sessions/events.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import { Transcript } from "../../sessions/transcript.ts";
import type { ObjectReader } from "../../store/objects/object.ts";
import type { Spot } from "../../store/tombstones.ts";
import type { Bench } from "../eraser.ts";
import type { Tips } from "../refs.ts";
import type { Needle } from "./needle.ts";
import { passageIn, readPassage } from "./passages.ts";

/** From each end of a session, since a fork's first may be in turns that were blanked elsewhere. */
const SPOTS_PER_END = 2;
/** How far the seqs of one record may differ between two imports. */
const DRIFT = 64;

/** Where the session `id` has the text. */
export function spotsIn(reader: ObjectReader, tips: Tips, id: string, needle: Needle): Spot[] {
  const spots: Spot[] = [];
  for (const { text, ...moment } of stringsOf(eventsOf(reader, tips, id, 1))) {
    const passage = passageIn(text, needle);
    if (passage) spots.push({ session: id, ...moment, ...passage });
    if (spots.length > 2 * SPOTS_PER_END) spots.splice(SPOTS_PER_END, 1);
  }
  return spots;
}

/** The text, if a session of `tips` still has it at one of `spots`. */
export function readSpots({ writer, isClean }: Bench, tips: Tips, spots: readonly Spot[]) {
  for (const spot of spots) {
    const head = tips.get(SESSION_REFS + spot.session);
    if (!head || isClean?.(head)) continue;
    const events = eventsOf(writer, tips, spot.session, Math.max(1, spot.seq - DRIFT));
    for (const { seq, at, turn, field, text } of stringsOf(events)) {
      if (seq > spot.seq + DRIFT) break;
      if (at !== spot.at || turn !== spot.turn || field !== spot.field) continue;
      const needle = readPassage(text, spot);
      if (needle) return needle;
    }
  }
  return undefined;
}

function eventsOf(reader: ObjectReader, tips: Tips, id: string, seq: number) {
  const head = tips.get(SESSION_REFS + id);
  const refs = { read: reader.read.bind(reader), ref: (name: string) => tips.get(name) };
  return head ? new Transcript(refs, head, tips.get(PENDING_REFS + id)).logged(seq) : [];
}

/** Strings are counted through all events of one moment, since imports may split a record differently. */
function* stringsOf(events: Iterable<LoggedEvent>) {
  let moment = { seq: 0, at: "", turn: "", field: 0 };
  for (const event of events) {
    const { seq, at, origin } = event;
    const turn = origin === undefined && "turn_id" in event ? event.turn_id : "";
    for (const text of stringsIn(wordsOf(event))) {
      if (at !== moment.at || turn !== moment.turn) moment = { seq, at, turn, field: 0 };
      yield { ...moment, text };
      moment.field++;
    }
  }
}

function wordsOf(event: LoggedEvent): unknown {
  if (event.origin === "stand-in") return [];
  if (event.type === "compaction") return event.summary;
  if (event.type === "goal_changed") return event.goal?.objective;
  return ("content" in event ? event.content : []).map((block) => {
    if (block.type === "tool_call") return block.input;
    if (block.type === "tool_result") return block.output;
    return block.type === "text" ? block.text : [];
  });
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  if (!isObject(value)) return [];
  return Object.keys(value)
    .sort()
    .flatMap((key) => stringsIn(value[key]));
}
