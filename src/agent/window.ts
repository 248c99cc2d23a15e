/** Cuts one request down to size, for a part's glance or when no summary can be had. */

import { ReverieError } from "../base/errors.ts";
import type { ContextMessage } from "../sessions/events.ts";
import { OLD_OUTPUT_CHARACTERS, trimmed } from "../sessions/trim.ts";
import { messageTokens } from "./tokens.ts";

export interface Fitted {
  messages: ContextMessage[];
  /** How many old tool results were shortened. */
  shortened: number;
  /** How many old messages were left out. */
  omitted: number;
}

/** No model that can hold a conversation has a smaller one. */
const SMALLEST_WINDOW = 4096;
/** How OpenAI and vLLM, Anthropic, Gemini and llama.cpp state their limit. */
const STATED_WINDOW =
  /(?:length (?:is|of)|tokens >|context limit:[^>]*>|tokens allowed|context size) \(?(\d[\d,]{3,})/i;
/** Cuts move in steps of this many messages, so that most turns reuse the provider's cache. */
const STEP = 16;
const OMISSION: ContextMessage = {
  role: "user",
  content: [
    {
      type: "text",
      text: "[Part of the conversation is left out here, to fit the context window.]",
    },
  ],
};

/** The tokens that a request may take, leaving the rest of `window` for the answer. */
export function requestBudget(window: number): number {
  return window - Math.min(Math.ceil(window / 8), 16_000);
}

/**
 * The window of a provider that refused about `tokens` as too many, with this `message`. Where that
 * states no lower limit, it is taken to be `share` of them.
 */
export function windowAfterOverflow(tokens: number, message: string, share: number): number {
  const stated = Number(STATED_WINDOW.exec(message)?.[1]?.replaceAll(",", ""));
  return Math.max(stated < tokens ? stated : Math.floor(tokens * share), SMALLEST_WINDOW);
}

export function checkPromptFits(prompt: ContextMessage, window: number): void {
  const tokens = messageTokens(prompt);
  if (tokens <= window) return;
  const message = `The prompt is too large: about ${tokens} tokens, for a context window of ${window}.`;
  throw new ReverieError("TOO_LARGE", message, {
    hint: "Send less, or raise context_window if the model takes more.",
  });
}

/**
 * Shortens old tool output first and, only if that is not enough, leaves out the oldest turns. The
 * message at `prompt` and what follows it always stay, even if they alone are over the budget.
 */
export function fitToBudget(
  context: ContextMessage[],
  budget: number,
  prompt = context.findLastIndex(({ role }) => role === "user"),
): Fitted {
  const messages = [...context];
  const sizes = messages.map(messageTokens);
  let total = sizes.reduce((sum, size) => sum + size, 0);
  const shortened: number[] = [];

  for (const [position, message] of context.entries()) {
    if (total <= budget && position % STEP === 0) break;
    const short = message.role === "tool" ? trimmed(message, OLD_OUTPUT_CHARACTERS) : message;
    const saved = (sizes[position] ?? 0) - messageTokens(short);
    if (saved <= 0) continue;
    messages[position] = short;
    sizes[position] = messageTokens(short);
    shortened.push(position);
    total -= saved;
  }
  if (total <= budget) return { messages, shortened: shortened.length, omitted: 0 };

  total += messageTokens(OMISSION);
  const least = sizes.slice(0, Math.max(prompt, 0)).reduce((rest, size) => rest - size, total);
  // The first prompt states the task, or sums up what came before, so it stays if it can.
  const keepsFirst =
    messages[0]?.role === "user" && (sizes[0] ?? 0) < Math.min(budget / 4, budget - least);
  const start = keepsFirst ? 1 : 0;
  let end = start;
  let steppedPast = false;
  for (; end < prompt; end++) {
    steppedPast ||= total <= budget && (end % STEP === 0 || total <= budget / 2);
    // Resuming at a prompt never parts a call from its result.
    if (steppedPast && messages[end]?.role === "user") break;
    total -= sizes[end] ?? 0;
  }
  if (end > start) messages.splice(start, end - start, OMISSION);
  return { messages, shortened: shortened.filter((at) => at >= end).length, omitted: end - start };
}
