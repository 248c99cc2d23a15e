import { setTimeout as sleep } from "node:timers/promises";
import { ModelError, type ModelOutput } from "../model.ts";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 60_000;

/** The provider did no work, and may well accept the same request a little later. */
export class PassingRefusal extends ModelError {
  /** The wait that the provider asked for, if it did. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: { hint: string; retryAfterMs?: number }) {
    super("PROVIDER", message, { hint: options.hint, dispatched: false });
    this.retryAfterMs = options.retryAfterMs;
  }
}

export function interrupted(dispatched: boolean): ModelError {
  return new ModelError("INTERRUPTED", "The request to the model was interrupted.", {
    hint: "Send the prompt again when you are ready.",
    dispatched,
  });
}

/**
 * Repeats `attempt` while it ends in a {@link PassingRefusal}. Nothing else is repeated, so an
 * answer is never paid for twice and the last attempt's `dispatched` holds for all of them.
 */
export async function* withRetries(
  attempt: () => AsyncIterable<ModelOutput>,
  maxRetries: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<ModelOutput> {
  for (let retries = 0; ; retries++) {
    if (signal?.aborted) throw interrupted(false);
    try {
      yield* attempt();
      return;
    } catch (error) {
      const mayRetry = error instanceof PassingRefusal && retries < maxRetries;
      if (!mayRetry) throw error;
      const delayMs = Math.round(
        Math.min(error.retryAfterMs ?? backoff(retries), LONGEST_DELAY_MS),
      );
      yield { type: "retry", reason: error.message, delayMs };
      await sleep(delayMs, undefined, { signal }).catch(() => {
        throw interrupted(false);
      });
      yield { type: "resend" };
    }
  }
}

/** The wait that a response asks for: in milliseconds, in seconds or as a date. */
export function retryAfter(headers: Headers): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const wait = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(value) * 1000,
    Date.parse(value) - Date.now(),
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(wait, 0);
}

/** Doubles each time, with jitter so that clients refused together do not return together. */
function backoff(retries: number): number {
  return FIRST_DELAY_MS * 2 ** retries * (1 + Math.random() / 4);
}
