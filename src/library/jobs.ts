import { ReverieError } from "../base/errors.ts";

type Work<T> = (signal: AbortSignal) => Promise<T>;

/** Dreams, imports and work on the whole store, which closing stops and waits for. */
export class Jobs {
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();

  /** For work that throws its own `INTERRUPTED` when it is stopped. */
  run<T>(given: AbortSignal | undefined, work: Work<T>): Promise<T> {
    const job = work(AbortSignal.any([this.#closing.signal, ...(given ? [given] : [])]));
    this.#running.add(job);
    return job.finally(() => this.#running.delete(job));
  }

  /** As {@link run}, for work that throws whatever the signal gives it. */
  runAs<T>(
    name: string,
    given: AbortSignal | undefined,
    work: Work<T>,
    hint = "Nothing is lost. Run it again to finish.",
  ): Promise<T> {
    return this.run(given, (signal) =>
      work(signal).catch((cause: unknown) => {
        if (!signal.aborted) throw cause;
        throw new ReverieError("INTERRUPTED", `The ${name} was stopped.`, { hint, cause });
      }),
    );
  }

  /** Also stops any that start later. */
  stop(): void {
    this.#closing.abort();
  }

  async ended(): Promise<void> {
    await Promise.allSettled(this.#running);
  }
}
