/** The steps of a purge: rehearse, shut out drivers, rewrite, move the refs, sweep and prove. */

import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import { hasCode } from "../base/errors.ts";
import { Ownership, type Lease } from "../sessions/ownership.ts";
import type { ObjectWriter, Oid } from "../store/objects/object.ts";
import type { Tombstone } from "../store/tombstones.ts";
import { recoverRestore } from "../workspace/intent.ts";
import type { Holdings } from "./holdings.ts";
import { carryOut, type Order, type Outcome } from "./plan.ts";
import { cameBack, prove, reachedFrom } from "./proof.ts";
import { publish } from "./publish.ts";
import { movesBetween, sessionOfRef, type Tips } from "./refs.ts";
import { Rehearsal } from "./rehearsal.ts";
import { sweepAndFinish } from "./unfinished.ts";

export interface PurgeProgress {
  phase: "searching" | "rewriting" | "marking" | "packing" | "proving";
  done: number;
  total: number | null;
}

export interface Watch {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: PurgeProgress) => void) | undefined;
}

/** What some purges make of the refs as they were at one moment. */
export interface Run {
  before: Tips;
  after: Tips;
  writer: ObjectWriter;
  orders: Order[];
  outcomes: Outcome[];
}

const MOST_ATTEMPTS = 6;
const BREATH_MS = 20;

export class Operation {
  readonly #holdings: Holdings;
  readonly #ordersFor: (tips: Tips) => Order[];
  readonly #watch: Watch;
  /** Commits in which a single purge of text has found nothing. */
  readonly #clean = new Set<Oid>();
  readonly #leases = new Map<string, Lease>();

  constructor(holdings: Holdings, ordersFor: (tips: Tips) => Order[], watch: Watch) {
    this.#holdings = holdings;
    this.#ordersFor = ordersFor;
    this.#watch = watch;
  }

  /** It writes nothing. */
  rehearse(orders = this.#ordersFor): Promise<Run> {
    const { store } = this.#holdings;
    return this.#retrying((tips) => {
      const all = orders(tips);
      return this.#run(
        tips,
        all,
        new Rehearsal(store, { keepsBlobs: all.length > 1 }),
        "searching",
      );
    });
  }

  /** Keeps drivers off every session that `run` changes, until {@link release}. */
  async hold({ before, after }: Run): Promise<void> {
    const ownership = new Ownership(this.#holdings.store);
    for (const ref of movesBetween(before, after).keys()) {
      const id = sessionOfRef(ref);
      if (id && !this.#leases.has(id)) this.#leases.set(id, await ownership.take(id));
    }
  }

  async release(): Promise<void> {
    const leases = [...this.#leases.values()];
    this.#leases.clear();
    for (const lease of leases) await lease.release();
  }

  /** `tombstonesOf` says what to record, in the transaction that moves the refs. */
  async perform(tombstonesOf: (run: Run) => Tombstone[]): Promise<{ run: Run; objects: number }> {
    const { store } = this.#holdings;
    const { signal, onProgress } = this.#watch;
    await recoverRestore(store);
    const done: { run?: Run; former: Set<Oid> } = { former: new Set() };
    const rewrite = async () => {
      done.run = await this.#retrying(async (tips) => {
        const bulk = store.bulk();
        const run = await this.#run(tips, this.#ordersFor(tips), bulk, "rewriting", () =>
          bulk.flushIfFull(),
        );
        const tombstones = tombstonesOf(run);
        await this.hold(run);
        await bulk.flush();
        const moved = [...movesBetween(run.before, run.after).keys()];
        if (run.orders.some(({ kind }) => kind !== "text"))
          done.former = reachedFrom(
            store,
            moved.flatMap((ref) => tips.get(ref) ?? []),
          );
        signal?.throwIfAborted();
        await publish(this.#holdings, run, tombstones);
        return run;
      });
    };
    try {
      await sweepAndFinish(this.#holdings, { rewrite, signal, onProgress });
    } finally {
      await this.release();
    }

    const run = done.run as Run;
    // The text may rightly stay in the projects that a shared remote's purge does not reach.
    const needles = run.orders.flatMap(({ parts }, at) =>
      parts.some(({ isConfined }) => isConfined) ? [] : (run.outcomes[at]?.found?.needle ?? []),
    );
    // Only this finds text that lies across two blobs, or is encoded.
    const again = await this.rehearse(() =>
      needles.map((needle) => ({ kind: "text", parts: [], needle })),
    );
    if (movesBetween(again.before, again.after).size > 0) throw cameBack("the history");
    const onRead = (count: number) => {
      if (count % 1024 === 0) onProgress?.({ phase: "proving", done: count, total: null });
    };
    return {
      run,
      objects: await prove(store, { needles, former: done.former }, { signal, onRead }),
    };
  }

  async #run(
    before: Tips,
    orders: Order[],
    writer: ObjectWriter,
    phase: PurgeProgress["phase"],
    flush?: () => Promise<void>,
  ): Promise<Run> {
    const { signal, onProgress } = this.#watch;
    let due = 0;
    const breathe = async (done: number, total: number) => {
      await flush?.();
      await nextTurnOfLoop();
      signal?.throwIfAborted();
      onProgress?.({ phase, done, total });
      due = performance.now() + BREATH_MS;
    };
    const pause = (done: number, total: number) =>
      performance.now() < due ? undefined : breathe(done, total);
    const isOneText = orders.length === 1 && orders[0]?.needle !== undefined;
    const isClean = isOneText ? (oid: Oid) => this.#clean.has(oid) : undefined;

    const run: Run = { before, after: before, writer, orders, outcomes: [] };
    for (const order of orders) {
      const outcome = await carryOut({ writer, pause, isClean }, run.after, order);
      run.outcomes.push(outcome);
      run.after = outcome.tips;
      for (const oid of isOneText ? (outcome.found?.clean ?? []) : []) this.#clean.add(oid);
    }
    return run;
  }

  /** Others go on writing meanwhile, and a turn in progress may be gone before it is read. */
  async #retrying<T>(work: (tips: Tips) => Promise<T>): Promise<T> {
    const { store } = this.#holdings;
    for (let attempt = 1; ; attempt++) {
      const tips = store.snapshot().list("refs/");
      try {
        return await work(tips);
      } catch (error) {
        const isOvertaken =
          hasCode(error, "CONFLICT", "DAMAGED") &&
          attempt < MOST_ATTEMPTS &&
          (hasCode(error, "CONFLICT") ||
            movesBetween(tips, store.snapshot().list("refs/")).size > 0);
        if (!isOvertaken) throw error;
      }
    }
  }
}
