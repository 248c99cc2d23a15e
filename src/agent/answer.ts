import { setMaxListeners } from "node:events";
import { Readable } from "node:stream";
import { hasCode, messageOf } from "../base/errors.ts";
import { LARGEST, MOST, shownLimit } from "../base/limits.ts";
import type { ContextMessage, ToolCallBlock, Usage } from "../sessions/events.ts";
import { isStorable, parseUsage } from "../sessions/validation.ts";
import { ModelError, type Model, type ModelOutput, type ModelRequest } from "./model.ts";

type Said = Extract<ContextMessage, { role: "assistant" }>["content"];

/** What a model said, in order, and why it is not a whole answer if it is not. */
export type Answer = { content: Said } & (
  { usage: Usage; truncated: boolean } | { failure: unknown }
);

const UNSTORABLE = `(not plain JSON of at most ${MOST.valueLevels} levels)`;
const HINT = "The prompt is saved. Send it again, or carry on with another.";

/**
 * Collects one answer. An abort ends the wait at once, even for a model that ignores its signal;
 * but an answer that has finished stands. A failure is a `ModelError`, what `onOutput` threw, or
 * a refusal of the model's token counts.
 */
export async function collectAnswer(
  model: Model,
  request: ModelRequest,
  onOutput: (output: ModelOutput) => void | Promise<void> = () => {},
): Promise<Answer> {
  const content: Said = [];
  let bytes = 0;
  try {
    for await (const output of outputsOf(model, request)) {
      if (output.type === "finish") {
        return { content, usage: parseUsage(output.usage), truncated: output.truncated ?? false };
      }
      if (output.type !== "retry" && output.type !== "resend") {
        const piece = storable(output);
        bytes += Buffer.byteLength(piece.type === "tool_call" ? JSON.stringify(piece) : piece.text);
        if (bytes > LARGEST.answer) throw tooLarge();
        extend(content, piece);
      }
      await onOutput(output);
    }
    throw new ModelError("PROVIDER", "The model's answer ended before it was whole.", {
      hint: HINT,
      dispatched: true,
    });
  } catch (failure) {
    return { content, failure };
  }
}

/** Once part of an answer has been shown, asking again would show it twice. */
export function isOverflow(answer: Answer): answer is Answer & { failure: unknown } {
  return (
    "failure" in answer &&
    hasCode(answer.failure, "CONTEXT_OVERFLOW") &&
    answer.content.length === 0
  );
}

/** A new message from the user's side ends the step that signed reasoning was bound to. */
export function withoutReasoning(messages: readonly ContextMessage[]): ContextMessage[] {
  return messages.map((message) =>
    message.role === "assistant"
      ? { ...message, content: message.content.filter(({ type }) => type !== "reasoning") }
      : message,
  );
}

export function callsIn(content: Said): ToolCallBlock[] {
  return content.filter((block) => block.type === "tool_call");
}

export function retryProgress({ reason, delayMs }: Extract<ModelOutput, { type: "retry" }>) {
  return { type: "retry", reason, delay_ms: delayMs } as const;
}

/** Runs `ask` for each of `items`, at most `atOnce` at a time, and keeps their order. */
export function inParallel<T, R>(
  items: readonly T[],
  atOnce: number,
  ask: (item: T) => Promise<R>,
): Promise<R[]> {
  const options = { concurrency: atOnce, highWaterMark: items.length };
  return Readable.from(items).map(ask, options).toArray() as Promise<R[]>;
}

function storable(piece: Said[number]): Said[number] {
  if (piece.type !== "tool_call") return piece;
  const { type, id, name, input } = piece;
  return { type, id, name, input: isStorable(input) ? input : UNSTORABLE };
}

function tooLarge(): ModelError {
  const message = `The model's answer is over the limit of ${shownLimit("answer")}.`;
  return new ModelError("PROVIDER", message, { hint: HINT, dispatched: true });
}

function extend(content: Said, piece: Said[number]): void {
  const last = content.at(-1);
  if (piece.type === "tool_call") content.push(piece);
  else if (last?.type === piece.type && !("signature" in last && last.signature)) {
    Object.assign(last, piece, { text: last.text + piece.text });
  } else if (piece.text !== "" || "signature" in piece) content.push({ ...piece });
}

/** Throws only `ModelError`s. Unless the model says otherwise, its request may have gone out. */
async function* outputsOf(model: Model, request: ModelRequest): AsyncGenerator<ModelOutput> {
  const { signal } = request;
  try {
    if (signal?.aborted) throw interrupted(false);
    for await (const output of untilAborted(model.stream(request), signal)) {
      yield output;
      if (signal?.aborted) throw interrupted(output.type !== "retry" && output.type !== "resend");
    }
  } catch (cause) {
    if (cause instanceof ModelError) throw cause;
    if (signal?.aborted) throw interrupted(true);
    const message = `The model failed: ${messageOf(cause)}`;
    throw new ModelError("PROVIDER", message, { hint: HINT, dispatched: true, cause });
  }
}

export function interrupted(dispatched: boolean): ModelError {
  return new ModelError("INTERRUPTED", "The turn was interrupted.", { hint: HINT, dispatched });
}

/** A model that heeds its signal gets a moment to say whether its request had gone out. */
const GRACE_MS = 250;

async function* untilAborted<T>(
  outputs: AsyncIterable<T>,
  signal: AbortSignal | undefined,
): AsyncGenerator<T> {
  const iterator = outputs[Symbol.asyncIterator]();
  let giveUp: (error: Error) => void = () => {};
  let timer: NodeJS.Timeout | undefined;
  const onAbort = () => (timer = setTimeout(() => giveUp(interrupted(true)), GRACE_MS));
  // Calls that run side by side share one signal, which Node would take for a leak.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener("abort", onAbort);
  try {
    for (;;) {
      const next = await new Promise<IteratorResult<T>>((resolve, reject) => {
        giveUp = reject;
        iterator.next().then(resolve, reject);
      });
      if (next.done) return;
      yield next.value;
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    clearTimeout(timer);
    // Not awaited: a model that hangs would hang here too.
    iterator.return?.().catch(() => undefined);
  }
}
