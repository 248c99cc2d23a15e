import type { Holdings } from "../purge/holdings.ts";

/** Runs work that closing the store stops and waits for. */
type AsJob = <T>(
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
) => Promise<T>;

/** What is done to a store as a whole. */
export class Custody {
  readonly #holdings: Holdings;
  readonly #asJob: AsJob;

  /** @internal */
  constructor(holdings: Holdings, asJob: AsJob) {
    this.#holdings = holdings;
    this.#asJob = asJob;
  }
}
