/** The turns that one dream reads. */

import { clip, compareText } from "../../base/text.ts";
import { undreamed } from "../../sessions/dreamed.ts";
import { promptOf, textOf, type Block, type SessionEvent } from "../../sessions/events.ts";
import { describeCall } from "../../sessions/export/descriptions.ts";
import { readTranscript } from "../../sessions/lookup.ts";
import type { SessionSummary } from "../../sessions/summary.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import type { Store } from "../../store/store.ts";
import { passOverDamage } from "../../store/pass-over.ts";
import { element, section } from "../markup.ts";
import { textTokens } from "../tokens.ts";

export interface ReadTurn {
  session: SessionSummary;
  turn_id: string;
  /** Of its settlement. */
  seq: number;
  at: string;
  prompt: string;
  /** The answer, and a line for each tool call. Tool output is nobody's word, and is left out. */
  answer: string;
  /** The ids of the notes that it was given. */
  notes: string[];
}

export interface Reading {
  /** Oldest first. */
  turns: ReadTurn[];
  /** How many more wait for a later dream. */
  remaining: number;
  /** How many were not read because their session may not go to this model. */
  withheld: number;
}

const LONGEST_PROMPT = 6000;
const LONGEST_ANSWER = 2000;
const CALLS_SHOWN = 12;

/** Takes `sessions` in their order, and each one's turns from its oldest, until `budget` is spent. */
export function readUndreamed(
  store: Store,
  sessions: readonly SessionSummary[],
  budget: number,
  mayRead: (transcript: Transcript) => boolean,
): Reading {
  const reading: Reading = { turns: [], remaining: 0, withheld: 0 };
  let room = budget;
  const read = (session: SessionSummary) => {
    const waiting = undreamed(store, session, session.head_node_id ?? undefined);
    if (waiting.turns === 0) return;
    const transcript = readTranscript(store, session.id);
    if (!mayRead(transcript)) {
      reading.withheld += waiting.turns;
      return;
    }
    for (const events of room > 0 ? turnsAfter(transcript, waiting.after) : []) {
      // Of a turn that a fork cut short, only the settlement is the fork's own.
      if (events.length === 1) {
        waiting.turns--;
        continue;
      }
      const turn = abridge(session, events, budget);
      room -= textTokens(turnElement(turn, 0));
      if (room < 0 && reading.turns.length > 0) break;
      // A turn that was tried again counts as its last attempt.
      if (events[0]?.type === "turn_retried") {
        const isAttempt = (other: ReadTurn) =>
          other.session === session && other.turn_id === turn.turn_id;
        reading.turns = reading.turns.filter((other) => !isAttempt(other));
      }
      reading.turns.push(turn);
      waiting.turns--;
    }
    reading.remaining += Math.max(waiting.turns, 0);
  };
  for (const session of sessions)
    passOverDamage(store.warn, `Session ${session.id}`, () => read(session));
  reading.turns.sort((a, b) => compareText(a.at, b.at));
  return reading;
}

/** `position` counts from 0. */
export function turnElement({ session, at, prompt, answer }: ReadTurn, position: number): string {
  return section("turn", { number: position + 1, session: session.handle, at }, [
    element("user", {}, prompt),
    element("assistant", {}, answer),
  ]);
}

function* turnsAfter(transcript: Transcript, after: number): Generator<SessionEvent[]> {
  let events: SessionEvent[] = [];
  for (const event of transcript.events({ after })) {
    if (transcript.isRewound(event.seq)) continue;
    if ("turn_id" in event) events.push(event);
    if (event.type !== "turn_settled") continue;
    yield events;
    events = [];
  }
}

/** No turn is left larger than `budget`, counting a character as at most a token. */
function abridge(session: SessionSummary, events: SessionEvent[], budget: number): ReadTurn {
  const ending = events.findLast((event) => event.type === "turn_settled");
  const said = events.flatMap((event) =>
    event.type === "message" && event.role === "assistant" && !event.partial ? event.content : [],
  );
  const calls = said.filter((block) => block.type === "tool_call").slice(-CALLS_SHOWN);
  const answer = [...calls.map((call) => `(${describeCall(call)})`), textOf(said)].join("\n");
  const prompt = textOf(events.flatMap(userWords));
  return {
    session,
    turn_id: ending?.turn_id ?? "",
    seq: ending?.seq ?? 0,
    at: ending?.at ?? "",
    prompt: clip(prompt, Math.min(LONGEST_PROMPT, budget * 0.7)),
    answer: clip(answer, Math.min(LONGEST_ANSWER, budget * 0.25)),
    notes: events.flatMap((event) => ("notes" in event && event.notes) || []),
  };
}

/** The prompt, and whatever the user added while the turn ran. */
function userWords(event: SessionEvent): Block[] {
  if (event.type === "turn_continued") return [];
  // A subagent's prompt has its parent's handle for a speaker.
  if (event.type === "message" && (event.speaker ?? "user") !== "user") return [];
  return event.type === "message" && event.queued ? event.content : (promptOf(event) ?? []);
}
