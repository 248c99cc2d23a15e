/** Decides what a compaction trims, summarises and keeps. It asks no model and writes nothing. */

import {
  messagesOf,
  unfinishedIn,
  type ContextEntry,
  type LiveContext,
} from "../../sessions/context.ts";
import type { Compaction, CompactionTrigger, Trim } from "../../sessions/events.ts";
import { afterTrims, OLD_OUTPUT_CHARACTERS } from "../../sessions/trim.ts";
import { contextTokens, messageTokens } from "../tokens.ts";
import type { Gauge } from "./gauge.ts";
import { piecesOf, type Source } from "./source.ts";
import { summaryTokens } from "./summary.ts";

export interface Occasion {
  live: LiveContext;
  gauge: Gauge;
  trigger: CompactionTrigger;
  /** The seq of the running turn's prompt, which stays as it is whatever else goes. */
  prompt?: number | undefined;
  /** What the user wants the summary to keep. */
  instructions?: string | undefined;
}

export interface Plan {
  trims: Trim[];
  /** Absent if trimming is enough. */
  summary?: { source: Source; kept: Pick<Compaction, "keep_from" | "keep_prompt" | "unfinished"> };
}

/** The recent messages that stay may take a quarter of the room, up to this. */
const MOST_RECENT_TOKENS = { automatic: 20_000, overflow: 20_000, manual: 4000 };
/** Trimming is enough if it leaves the room no fuller, so that the next step need not trim again. */
const ROOMY = 0.7;

/** Nothing, if no part of the context can usefully go. */
export function planCompaction(occasion: Occasion): Plan | undefined {
  const { live, gauge, trigger, prompt, instructions } = occasion;
  const messages = messagesOf(live);
  const total = contextTokens(messages);
  const budget = gauge.budget(messages);
  const room = budget - gauge.overhead;
  // What set off an automatic compaction showed that `total` is too much, whatever the estimate.
  const allowed = trigger === "manual" ? room : Math.min(room, total);
  const recentRoom = Math.min(allowed / 4, MOST_RECENT_TOKENS[trigger]);
  const promptTokens = tokensOf(live.entries.filter(({ seq }) => seq === prompt));
  const spare = room - summaryTokens(budget).wanted - promptTokens;
  const lastRoom = trigger === "overflow" ? Math.min(spare, total * ROOMY) : spare;

  const others = live.entries.filter(({ seq }) => seq !== prompt);
  const heard = justHeard(others, prompt, lastRoom);
  const heardTokens = tokensOf(heard);
  const { from, lastTrim } = recentPart(
    others.slice(0, others.length - heard.length),
    prompt,
    recentRoom - heardTokens,
    lastRoom - heardTokens,
  );
  const except = prompt === undefined ? {} : { except: prompt };
  const trims = [{ before: from, characters: OLD_OUTPUT_CHARACTERS }, ...lastTrim]
    .map((trim) => ({ ...trim, ...except }))
    .filter((trim) =>
      others.some(({ seq, message }) => afterTrims(message, seq, [trim]) !== message),
    );
  const entries = withTrims(live.entries, trims);
  const onlyTrim = trims.length > 0 ? { trims } : undefined;

  const left = contextTokens(messagesOf({ ...live, entries }));
  const oldSummary = left - tokensOf(entries);
  const excessSummary = oldSummary > summaryTokens(budget).most + 100 ? oldSummary : 0;
  const isEnough =
    trigger === "manual"
      ? tokensOf(entries) + excessSummary <= recentRoom
      : left <= allowed * ROOMY;
  const old = entries.filter(({ seq }) => seq < from);
  const freed = tokensOf(old.filter(({ seq }) => seq !== prompt)) + excessSummary;
  const isFutile = freed === 0 || freed < left / 10 || (trigger === "automatic" && spare <= 0);
  if (isEnough || isFutile) return onlyTrim;

  const unfinished = entries.filter(
    ({ seq, message }) => seq >= from && unfinishedIn(message).length > 0,
  );
  const seqs = unfinished.map(({ seq }) => seq);
  const material = {
    earlier: live.summary?.text,
    old: old.map(({ message }) => message),
    unfinished: entries.filter(({ seq }) => seqs.includes(seq)).map(({ message }) => message),
    instructions,
  };
  const kept = { ...boundary(live, from, prompt), ...(seqs.length > 0 && { unfinished: seqs }) };
  const stillInForce = trims.filter(({ before }) => before > from);
  return { trims: stillInForce, summary: { source: piecesOf(material, budget), kept } };
}

/** What was said to the model since its last step, which stays beside that step if it fits `room`. */
function justHeard(entries: ContextEntry[], prompt: number | undefined, room: number) {
  const isHeard = ({ seq, message }: ContextEntry) =>
    message.role === "user" && seq > (prompt ?? Infinity);
  const heard = entries.slice(entries.findLastIndex((entry) => !isHeard(entry)) + 1);
  return tokensOf(heard) <= room ? heard : [];
}

/**
 * The seq from which messages stay: as many as fit `recentRoom`, and at least the last exchange or
 * the last calls. Only if those are over `lastRoom` is their output trimmed, or do they go too.
 */
function recentPart(
  entries: ContextEntry[],
  prompt: number | undefined,
  recentRoom: number,
  lastRoom: number,
): { from: number; lastTrim: Trim[] } {
  const end = (entries.at(-1)?.seq ?? 0) + 1;
  let from = Math.max(end, prompt ?? 0);
  let turnStart: number | undefined;
  let size = 0;
  for (const { seq, message } of entries.toReversed()) {
    if ((size += messageTokens(message)) > recentRoom) break;
    if (message.role !== "tool") from = seq;
    if (message.role === "user" && seq < (prompt ?? Infinity)) turnStart = seq;
  }
  const isWhole = from === entries[0]?.seq;
  if (!isWhole) from = turnStart ?? from;

  const last = entries.slice(entries.at(-2)?.message.role === "tool" ? -1 : -2);
  const lastFrom = Math.min(from, last[0]?.seq ?? from);
  if (lastFrom === from || tokensOf(last) <= lastRoom) return { from: lastFrom, lastTrim: [] };

  // Half of the room, so that the steps after it have some too.
  const trim = {
    before: end,
    characters: Math.max(Math.floor(lastRoom * 2), OLD_OUTPUT_CHARACTERS),
  };
  const trimmedSize = () => tokensOf(withTrims(last, [trim]));
  while (trimmedSize() > lastRoom / 2 && trim.characters > OLD_OUTPUT_CHARACTERS)
    trim.characters = Math.max(Math.floor(trim.characters * 0.8), OLD_OUTPUT_CHARACTERS);
  return trimmedSize() <= lastRoom ? { from: lastFrom, lastTrim: [trim] } : { from, lastTrim: [] };
}

/** A cut never goes back behind an earlier one, which would bring back what that summarised. */
function boundary({ summary, entries }: LiveContext, from: number, prompt: number | undefined) {
  const keep_from = Math.max(from, summary?.keep_from ?? 1);
  const stranded = entries.find(({ seq }) => seq < keep_from && (seq >= from || seq === prompt));
  return { keep_from, ...(stranded && { keep_prompt: stranded.seq }) };
}

function withTrims(entries: ContextEntry[], trims: Trim[]): ContextEntry[] {
  return entries.map(({ seq, message }) => ({ seq, message: afterTrims(message, seq, trims) }));
}

function tokensOf(entries: ContextEntry[]): number {
  return contextTokens(entries.map(({ message }) => message));
}
