/** Where two conversations part ways. */

import { textOf } from "./events.ts";
import type { SessionSummary } from "./summary.ts";
import type { Transcript, TurnSummary } from "./transcript.ts";

export interface DivergentTurn extends TurnSummary {
  /** The last text that a model gave in the turn. */
  answer: string;
}

/** Turns that were rewound count on neither side. */
export interface SessionDiff {
  a: SessionSummary;
  b: SessionSummary;
  /** How many turns both start with, and the last of them. */
  shared: number;
  last_shared: TurnSummary | null;
  /** What each went on to, oldest first. */
  only_a: DivergentTurn[];
  only_b: DivergentTurn[];
}

export function compareTurns(a: Transcript, b: Transcript): Omit<SessionDiff, "a" | "b"> {
  const [ours, theirs] = [lineOf(a), lineOf(b)];
  let shared = 0;
  while (shared < ours.length && ours[shared]?.node_id === theirs[shared]?.node_id) shared++;
  const last_shared = ours[shared - 1] ?? null;
  const after = last_shared?.seq ?? 0;
  return {
    shared,
    last_shared,
    only_a: withAnswers(a, after, ours.slice(shared)),
    only_b: withAnswers(b, after, theirs.slice(shared)),
  };
}

function lineOf(transcript: Transcript): TurnSummary[] {
  return transcript.turns({ limit: 0 }).items.reverse();
}

function withAnswers(transcript: Transcript, after: number, turns: TurnSummary[]): DivergentTurn[] {
  const answers = new Map<string, string>();
  for (const event of transcript.logged(after + 1)) {
    if (event.type !== "message" || event.role !== "assistant") continue;
    const text = textOf(event.content);
    if (/\S/.test(text)) answers.set(event.turn_id, text);
  }
  return turns.map((turn) => ({ ...turn, answer: answers.get(turn.turn_id) ?? "" }));
}
