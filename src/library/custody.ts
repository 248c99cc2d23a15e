import type { Holdings } from "../purge/holdings.ts";
import type { SyncOptions, SyncReport } from "../sync/options.ts";
import type { Remote } from "../sync/remotes.ts";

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

  /** Fetches, merges and pushes. There is one report for each remote. */
  sync(options: SyncOptions = {}): Promise<SyncReport[]> {
    return this.#asJob(options.signal, async (signal) =>
      (await import("../sync/sync.ts")).sync(this.#holdings, { ...options, signal }),
    );
  }

  /** The remotes that {@link sync} remembers. */
  async remotes(): Promise<Remote[]> {
    return (await import("../sync/remotes.ts")).listRemotes(this.#holdings.store);
  }

  async forgetRemote(address: string): Promise<Remote> {
    const { store, cwd } = this.#holdings;
    return (await import("../sync/remotes.ts")).forgetRemote(store, address, cwd);
  }
}
