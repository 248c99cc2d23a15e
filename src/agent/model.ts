import { ReverieError } from "../base/errors.ts";
import type { ContextMessage, Json, ToolCallBlock, Usage } from "../sessions/events.ts";

/** A tool, as a model is told of it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of type `object`. */
  inputSchema: Record<string, Json>;
}

export interface ModelRequest {
  /** Stable for the life of a session, so that providers can cache it. */
  instructions: string;
  /** Background that seldom changes, such as memory. It follows the instructions. */
  background?: string;
  /** The conversation. It ends with the user's message, or with the results of tool calls. */
  messages: ContextMessage[];
  /** Background for this turn alone. It follows the last user message, where it spoils no cache. */
  recalled?: string;
  tools?: readonly ToolSpec[];
  /** The model is to answer without calling any. They stay listed, so that a cache still holds. */
  toolsForbidden?: boolean;
  effort?: string;
  signal?: AbortSignal;
}

export type ModelOutput =
  | { type: "text"; text: string }
  /** A `signature` ends one block of reasoning, which its provider wants back with a tool's result. */
  | { type: "reasoning"; text: string; signature?: string }
  /** A whole call. Its name and input are unchecked; input that was not JSON comes as a string. */
  | ToolCallBlock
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
  readonly host?: string | undefined;
  /** Its credentials, which are redacted from then on by any store that uses it. */
  secrets?(): readonly string[];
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
