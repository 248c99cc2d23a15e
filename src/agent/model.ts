import { ReverieError } from "../base/errors.ts";
import type { ContextMessage, Usage } from "../sessions/events.ts";

export interface ModelRequest {
  /** Stable for the life of a session, so that providers can cache it. */
  instructions: string;
  /** Background that seldom changes, such as memory. It follows the instructions. */
  background?: string;
  /** The conversation. The last message is the user's. */
  messages: ContextMessage[];
  /** Background for this prompt alone. It goes after the conversation, where it spoils no cache. */
  recalled?: string;
  effort?: string;
  signal?: AbortSignal;
}

export type ModelOutput =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  /** The provider refused the request for now; it is sent again after `delayMs`. */
  | { type: "retry"; reason: string; delayMs: number }
  /** The wait after a `retry` is over. The request goes out once the next output is asked for. */
  | { type: "resend" }
  /** The answer is whole. `truncated` says that the model ran into its output limit. */
  | { type: "finish"; usage: Usage; truncated?: boolean };

/** Anything that can answer a conversation. Implement it to bring your own model. */
export interface Model {
  readonly provider: string;
  readonly name: string;
  /** The machine that it sends requests to, if any. */
  readonly host?: string;
  /** The efforts that it takes, if it is known to take no others. */
  readonly efforts?: readonly string[] | undefined;
  /**
   * Streams one answer, ending in `finish`; a stream that ends without it counts as cut off.
   * Throw a {@link ModelError} to say whether the request can safely be sent again.
   */
  stream(request: ModelRequest): AsyncIterable<ModelOutput>;
}

/** A model call that gave no whole answer. */
export class ModelError extends ReverieError {
  /** False only when the provider definitely did no work: it refused, or was never reached. */
  readonly dispatched: boolean;

  constructor(
    code: "PROVIDER" | "CONTEXT_OVERFLOW" | "INTERRUPTED",
    message: string,
    options: { hint: string; dispatched: boolean; cause?: unknown },
  ) {
    super(code, message, options);
    this.dispatched = options.dispatched;
  }
}
