import { messageOf } from "../base/errors.ts";
import type { Block, Usage } from "../sessions/events.ts";
import { ModelError, type Model, type ModelOutput, type ModelRequest } from "./model.ts";

/** What a model said, and why it is not a whole answer if it is not. */
export type Answer = { content: Block[] } & (
  { usage: Usage; truncated: boolean } | { failure: ModelError }
);

const HINT = "The prompt is saved. Send it again, or carry on with another.";

/**
 * Collects one answer. An abort ends the wait at once, even for a model that ignores its signal;
 * but an answer that has finished stands.
 */
export async function collectAnswer(
  model: Model,
  request: ModelRequest,
  onOutput: (output: ModelOutput) => void | Promise<void> = () => {},
): Promise<Answer> {
  const said = { reasoning: "", text: "" };
  const content = () =>
    (["reasoning", "text"] as const)
      .filter((type) => said[type] !== "")
      .map((type): Block => ({ type, text: said[type] }));
  try {
    if (request.signal?.aborted) throw interrupted(false);
    for await (const output of untilAborted(model.stream(request), request.signal)) {
      if (output.type === "finish") {
        return { content: content(), usage: output.usage, truncated: output.truncated ?? false };
      }
      if (output.type === "text" || output.type === "reasoning") said[output.type] += output.text;
      await onOutput(output);
    }
    throw new ModelError("PROVIDER", "The model's answer ended before it was whole.", {
      hint: HINT,
      dispatched: true,
    });
  } catch (cause) {
    if (cause instanceof ModelError) return { content: content(), failure: cause };
    const failure = request.signal?.aborted
      ? interrupted(true)
      : new ModelError("PROVIDER", `The model failed: ${messageOf(cause)}`, {
          hint: HINT,
          dispatched: true,
          cause,
        });
    return { content: content(), failure };
  }
}

function interrupted(dispatched: boolean): ModelError {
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
  signal?.addEventListener("abort", onAbort);
  try {
    for (;;) {
      const next = await new Promise<IteratorResult<T>>((resolve, reject) => {
        giveUp = reject;
        iterator.next().then(resolve, reject);
      });
      if (next.done) return;
      yield next.value;
      if (signal?.aborted) throw interrupted(true);
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    clearTimeout(timer);
    // Not awaited: a model that hangs would hang here too.
    iterator.return?.().catch(() => undefined);
  }
}
