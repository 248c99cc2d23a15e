import { messagesOf, type LiveContext } from "../../sessions/context.ts";
import type { ContextMessage } from "../../sessions/events.ts";
import type { Model } from "../model.ts";
import { contextTokens } from "../tokens.ts";
import { requestBudget, windowAfterOverflow } from "../window.ts";

/** No tokenizer takes more than about one token for a byte. */
const LARGEST_SCALE = 3;

/** Says how full a model's window is: an estimate, corrected by what the provider has said. */
export class Gauge {
  /** The configured window, until a provider's refusal shows that it is smaller. */
  window: number;
  /** What a request takes besides its messages: instructions, notes and tools. */
  readonly overhead: number;
  /**
   * By how much the provider counted more than the estimate. A lower count is not believed, since
   * a server that silently truncates a request reports what was left.
   */
  #excess = 0;

  constructor(live: LiveContext, model: Model, window: number, overhead: number) {
    this.window = window;
    this.overhead = overhead;
    const { counted } = live;
    if (counted?.model !== model.name || counted.tokens === 0) return;
    const entries = live.entries.filter(({ seq }) => seq < counted.seq);
    this.calibrate(messagesOf({ ...live, entries }), counted.tokens);
  }

  size(messages: readonly ContextMessage[]): number {
    return this.#estimate(messages) + this.#excess;
  }

  isNearlyFull(messages: readonly ContextMessage[]): boolean {
    return this.size(messages) > requestBudget(this.window);
  }

  /** What a request may take, in estimated tokens, for text as dense as `messages`. */
  budget(messages: readonly ContextMessage[]): number {
    const scale = 1 + this.#excess / Math.max(this.#estimate(messages), 1);
    return requestBudget(this.window) / Math.min(scale, LARGEST_SCALE);
  }

  /** The provider counted `tokens` in a request with these `messages`. */
  calibrate(messages: readonly ContextMessage[], tokens: number): void {
    this.#excess = Math.max(tokens - this.#estimate(messages), 0);
  }

  /** Keeps the share of the correction that belongs to what is left. */
  shrink(before: readonly ContextMessage[], after: readonly ContextMessage[]): void {
    const share = this.#estimate(after) / Math.max(this.#estimate(before), 1);
    this.#excess = Math.floor(this.#excess * Math.min(share, 1));
  }

  /** See {@link windowAfterOverflow}. Returns whether the window has become smaller. */
  overflowed(tokens: number, message: string, share: number): boolean {
    const before = this.window;
    this.window = Math.min(before, windowAfterOverflow(tokens, message, share));
    return this.window < before;
  }

  #estimate(messages: readonly ContextMessage[]): number {
    return this.overhead + contextTokens(messages);
  }
}
