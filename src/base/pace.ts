import { setImmediate as nextTurnOfLoop } from "node:timers/promises";

const STRETCH_MS = 15;

/** Lets timers, signals and other callers in, and throws if one of them has cancelled the work. */
export async function breathe(signal: AbortSignal | undefined): Promise<void> {
  await nextTurnOfLoop();
  signal?.throwIfAborted();
}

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
    await breathe(this.#signal);
    this.#due = performance.now() + STRETCH_MS;
  }
}

/** Goes through `items` at a {@link Pace}. */
export async function paced<Item>(
  items: Iterable<Item>,
  signal: AbortSignal | undefined,
  use?: (item: Item) => unknown,
): Promise<void> {
  const pace = new Pace(signal);
  for (const item of items) {
    use?.(item);
    if (pace.isDue) await pace.breathe();
  }
}
