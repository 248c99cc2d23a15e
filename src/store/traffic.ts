/** Lets packs into the store and sweeps through it, and keeps the two out of each other's way. */

import { join } from "node:path";
import { hasCode } from "../base/errors.ts";
import type { LockOptions } from "./disk/lock.ts";
import type { FoldContext } from "./fold.ts";
import type { PackedObject } from "./packs/pack-reader.ts";
import type { Quarantine } from "./packs/quarantine.ts";
import type { Store } from "./store.ts";
import { sweptMeanwhile } from "./sweep/notice.ts";
import type { SweepOptions, SweepReport } from "./sweep/sweep.ts";

/** `admit` moves the quarantine's packs into the store, durably. */
export type QuarantineWork<T> = (quarantine: Quarantine, admit: () => Promise<void>) => Promise<T>;

/** Throws if a sweep must not begin. */
export type SweepGuard = (signal: AbortSignal | undefined) => Promise<void>;

const QUIET_WAIT_MS = 5000;
const BESIDE_SWEEPS: LockOptions = { mode: "shared", patienceMs: 30 * 60_000 };

/** {@link Store} documents the methods that it passes on. */
export class Traffic {
  readonly #store: Store;
  readonly #context: FoldContext;
  readonly #guard: SweepGuard | undefined;
  /** While a sweep's `rewrite` runs, this process has the sweep lock, and packs without it. */
  #isRewriting = false;
  #packing: Promise<unknown> | undefined;

  constructor(store: Store, context: FoldContext, guard: SweepGuard | undefined) {
    this.#store = store;
    this.#context = context;
    this.#guard = guard;
  }

  async sweep(options: SweepOptions): Promise<SweepReport> {
    const rewrite = async () => {
      await this.#guard?.(options.signal);
      this.#isRewriting = true;
      try {
        await options.rewrite?.();
      } finally {
        this.#isRewriting = false;
        await this.#packing;
      }
    };
    const [{ sweep }] = await Promise.all([import("./sweep/sweep.ts"), this.#prepare()]);
    return sweep(this.#context, { ...options, rewrite });
  }

  async withoutSweep<T>(work: () => T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const store = this.#store;
    // There is nothing to sweep yet, and work that writes nothing must create nothing.
    if (!store.exists) return work();
    const complain = () => store.warn({ message: "Waiting for a gc or purge to end." });
    const timer = setTimeout(complain, QUIET_WAIT_MS);
    const state = { hasBegun: false };
    const begin = () => {
      state.hasBegun = true;
      clearTimeout(timer);
      return work();
    };
    try {
      return await store.withLock("sweep", begin, { ...BESIDE_SWEEPS, signal });
    } catch (error) {
      // No sweep has ever made the lock file, and on this disk none can.
      if (!state.hasBegun && hasCode(error, "READ_ONLY")) return await begin();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Adds a pack, unless a sweep has begun or ended since its writer saw `sweepToken`. */
  async pack(
    coming: PackedObject[] | Promise<PackedObject[]>,
    sweepToken: string | undefined,
  ): Promise<void> {
    const { view } = this.#context;
    const [objects] = await Promise.all([coming, this.#prepare()]);
    const add = () =>
      this.#store.withLock("bulk", () => {
        view.catchUp();
        // What the writer skipped because a pack held it, or has flushed before, may be gone.
        if (view.sweeps.token !== sweepToken) throw sweptMeanwhile();
        view.objectFiles.addDeflated(objects, "bulk");
      });
    if (!this.#isRewriting) return this.#store.withLock("sweep", add, BESIDE_SWEEPS);
    const added = add();
    this.#packing = Promise.allSettled([this.#packing, added]);
    return added;
  }

  async quarantine<T>(source: string, work: QuarantineWork<T>, signal?: AbortSignal): Promise<T> {
    const { Quarantine } = await import("./packs/quarantine.ts");
    const { disk, layout, view } = this.#context;
    const lend = async () => {
      const quarantine = new Quarantine(disk, join(layout.scratch, "receive"), this.#store, source);
      const admit = async () => {
        if (quarantine.isEmpty) return;
        // A fold does not look inside packs, so what these build on must leave the journal first.
        await this.#prepare();
        await this.#store.fold();
        quarantine.moveTo(view.objectFiles.packFolder);
        view.objectFiles.rescan();
      };
      try {
        return await work(quarantine, admit);
      } finally {
        quarantine.discard();
      }
    };
    return this.#store.withLock("receive", lend, { signal });
  }

  /** Makes the repository, or refuses one that has become too new. */
  #prepare(): Promise<void> {
    return this.#store.transact(() => {});
  }
}
