import { textOf, type SessionEvent } from "../sessions/events.ts";
import { publicEvents } from "../sessions/export/public-events.ts";
import type { SettledTurn } from "../sessions/transcript.ts";

/** A completed turn. */
export interface TurnResult {
  session: string;
  turn_id: string;
  node_id: string;
  speaker: string | null;
  text: string;
  relationship: null;
  input_tokens: number;
  output_tokens: number;
  /** Whether a limit cut the turn short. `limit_reasons` says which. */
  limited: boolean;
  limit_reasons: "output-tokens"[];
  response_outcome: "text" | "empty";
  /** Whether this is the stored result of an earlier submission with the same turn id. */
  reused: boolean;
  /** The turn's public events. */
  events: SessionEvent[];
}

/** Made from the log alone, so that a repeated turn id gives the same result as the first time. */
export function resultOf(session: string, turn: SettledTurn, reused: boolean): TurnResult {
  const events = [...publicEvents(turn.events)];
  const messages = events.filter((event) => event.type === "message");
  const answer = messages.findLast(({ role }) => role === "assistant");
  const text = textOf(answer?.content ?? []);
  const tokens = (kind: "input_tokens" | "output_tokens") =>
    messages.reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0);
  return {
    session,
    turn_id: turn.turn_id,
    node_id: turn.node_id,
    speaker: answer?.speaker ?? null,
    text,
    relationship: null,
    input_tokens: tokens("input_tokens"),
    output_tokens: tokens("output_tokens"),
    limited: answer?.truncated ?? false,
    limit_reasons: answer?.truncated ? ["output-tokens"] : [],
    response_outcome: text.trim() === "" ? "empty" : "text",
    reused,
    events,
  };
}
