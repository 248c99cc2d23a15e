import { setImmediate as nextTurnOfLoop } from "node:timers/promises";

const STRETCH_MS = 15;

/** Breaks a long run of synchronous calls into stretches, between which it can be cancelled. */
export class Pace {
  readonly #signal: AbortSignal | undefined;
  #due = performance.now() + STRETCH_MS;

  constructor(signal: AbortSignal | undefined) {
    signal?.throwIfAborted();
    this.#signal = signal;
  }

  get isDue(): boolean {
    return performance.now() >= this.#due;
  }

  async breathe(): Promise<void> {
    await nextTurnOfLoop();
    this.#signal?.throwIfAborted();
    this.#due = performance.now() + STRETCH_MS;
  }
}
