/** What a fork keeps of a purged session: the shape of its turns, and none of their words. */

import { isObject, type Json, type JsonObject } from "../../sessions/events.ts";
import { forkLabel, type SessionState } from "../../sessions/state.ts";
import { readTip } from "../../sessions/log/branch.ts";
import { jsonLine } from "../../store/objects/json.ts";
import type { ObjectWriter, Oid } from "../../store/objects/object.ts";
import type { Changes, Step } from "../history.ts";
import { Logs, type EventEdit, type StoredBlock, type StoredEvent } from "../logs.ts";
import { blankHandle, PURGED, withHandles } from "../marker.ts";
import { editJson } from "../trees.ts";
import { lineStartIn } from "./stamps.ts";

/** The first and last seq. */
type Range = readonly [number, number];

interface Lineage {
  readonly session: string;
  /** The events to blank. While the session is a purged one, the last range has no end. */
  readonly ranges: readonly Range[];
  /** Whether it has its label from a purged session. */
  readonly isHeir: boolean;
  /** The last seq in the log. */
  readonly seq: number;
}

const OPEN = Number.MAX_SAFE_INTEGER;

/** Whether a fork is still called after its original. */
export function bearsInheritedName({ named, label }: SessionState): boolean {
  return !named || label.endsWith(forkLabel(""));
}

export function sessionBlanker(
  writer: ObjectWriter,
  purged: ReadonlySet<string>,
  lines: ReadonlySet<string>,
  handles: ReadonlyMap<string, string>,
) {
  const logs = new Logs(writer);
  const lineages = new Map<Oid, Lineage>();
  const edits = new Map<string, EventEdit>();

  const lineageOf = (state: SessionState, before: Lineage | undefined): Lineage => {
    const seq = state.progress.next_seq - 1;
    if (before?.session === state.id) return { ...before, seq };
    const inherited = state.forked_from?.seq ?? before?.seq ?? 0;
    const ranges = (before?.ranges ?? []).map(([first, last]): Range => [
      first,
      Math.min(last, inherited),
    ]);
    const followsPurged = purged.has(state.forked_from?.session ?? "");
    // A fork that cuts a turn short has a copy of its start.
    if (followsPurged) ranges.push([(before?.seq ?? 0) + 1, inherited]);
    if (purged.has(state.id)) ranges.push([inherited + 1, OPEN]);
    const hasHeritage = followsPurged || !!before?.isHeir || purged.has(before?.session ?? "");
    return { session: state.id, ranges, seq, isHeir: hasHeritage && bearsInheritedName(state) };
  };

  const editFor = (ranges: readonly Range[]): EventEdit => {
    const edit = edits.get(ranges.join()) ?? {
      concerns: () => true,
      change: (event) => (covers(ranges, event.seq) ? blankEvent(event) : event),
    };
    edits.set(ranges.join(), edit);
    return edit;
  };

  return (step: Step): Changes => {
    const { oid, commit } = step;
    const before = lineages.get(commit.parents[0] ?? "");
    const isPending = commit.trailers.Pending !== undefined;
    const tip = isPending ? undefined : readTip(writer, oid);
    let lineage = tip ? lineageOf(tip.state, before) : before;
    if (!lineage) return {};
    const start = tip && lineStartIn(writer, tip, before?.seq ?? 0, lines);
    if (start) lineage = { ...lineage, ranges: [...lineage.ranges, [start, OPEN]] };
    lineages.set(oid, lineage);
    const { session, ranges, isHeir } = lineage;
    if (ranges.length === 0) return {};

    const isPurged = purged.has(session);
    const blankState = (stored: Json): Json => {
      const state = { ...(stored as unknown as SessionState) };
      if (isPurged || (isHeir && bearsInheritedName(state))) {
        state.handle = blankHandle(state.handle);
        state.label = isPurged ? PURGED : forkLabel(PURGED);
      }
      if (isPurged) state.key = null;
      if (state.goal && covers(ranges, state.goal.seq))
        state.goal = { ...state.goal, objective: PURGED, reason: null };
      return jsonLine(state) === jsonLine(stored) ? stored : (state as unknown as Json);
    };
    const changes = logs.edit(step, editFor(ranges), (blob) => editJson(writer, blob, blankState));
    // A fork's first commit may be called after the prompt of the turn that it cut.
    const isFirst = before?.session !== session && !commit.subject.startsWith("Fork ");
    const isBlank =
      isPurged ||
      ranges.at(-1)?.[1] === OPEN ||
      (isFirst && covers(ranges, (before?.seq ?? 0) + 1));
    return { ...changes, subject: isBlank ? PURGED : withHandles(commit.subject, handles) };
  };
}

function covers(ranges: readonly Range[], seq: number): boolean {
  return ranges.some(([first, last]) => seq >= first && seq <= last);
}

function blankEvent(event: StoredEvent): StoredEvent {
  const blank: StoredEvent = { ...event };
  if (event.content) blank.content = event.content.map(blankBlock);
  if ("summary" in event) blank.summary = PURGED;
  if ("record" in event) blank.record = PURGED;
  if (isObject(event.from) && typeof event.from.handle === "string")
    blank.from = { ...event.from, handle: blankHandle(event.from.handle) };
  if (isObject(event.goal)) {
    const words = ["objective", "reason"].filter((key) => (event.goal as JsonObject)[key]);
    blank.goal = { ...event.goal, ...Object.fromEntries(words.map((key) => [key, PURGED])) };
  }
  return jsonLine(blank) === jsonLine(event) ? event : blank;
}

/** Calls and results keep their ids, and so stay paired. */
function blankBlock({ type, id = null, name = null, is_error = false }: StoredBlock): StoredBlock {
  if (type === "tool_call") return { type, id, name, input: {} };
  if (type === "tool_result") return { type, id, is_error, output: PURGED };
  return { type: type === "image" ? "text" : type, text: PURGED };
}
