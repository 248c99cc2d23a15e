/**
 * The one way in which objects leave git's files. Transactions and folds carry on meanwhile. Three
 * things keep an object that is needed from being dropped:
 *
 * - Work that relies on objects which no ref reaches holds the sweep lock, shared.
 * - A file is removed only under the fold and journal locks, after a last look at what is live.
 * - Once the notice is up, every transaction checks that all it names is still there.
 */

import { hasCode, ReverieError } from "../../base/errors.ts";
import { shownBytes } from "../../base/bytes.ts";
import { withLock, type LockOptions } from "../disk/lock.ts";
import { fold, type FoldContext } from "../fold.ts";
import { Journal } from "../journal/journal.ts";
import { damaged, type Oid } from "../objects/object.ts";
import { reachable } from "../objects/reachable.ts";
import { looseObjects } from "../packs/loose-files.ts";
import { ObjectFiles } from "../packs/object-files.ts";
import { Keeper } from "./keeper.ts";
import { Litter, measure, type Tally } from "./litter.ts";
import { Live } from "./live.ts";
import { postNotice } from "./notice.ts";
import { hasSoundIndex, planSweep, type Group } from "./plan.ts";

export interface SweepOptions {
  /**
   * Runs first, once no import, scan or sync is under way and there is room. It may use `transact`
   * and `bulk`, but not `withoutSweep`. Other transactions go on, so it must compare and swap.
   */
  rewrite?: (() => Promise<void>) | undefined;
  /** Also merges small packs, and drops second copies of objects. */
  merge?: boolean | undefined;
  /** How long to wait for such work before refusing with `BUSY`. */
  patienceMs?: number | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: SweepProgress) => void) | undefined;
}

/** `marking` counts objects, with no total. `packing` counts bytes. */
export interface SweepProgress {
  phase: "marking" | "packing";
  done: number;
  total: number | null;
}

export interface SweepReport {
  objects: { kept: number; dropped: number };
  packs: { before: number; after: number };
  /** Abandoned temporary files and the like. */
  litter: Tally;
  /** Of all the files in the repository. */
  bytes: { before: number; after: number };
}

/** Left for other writers, and for a delta that has to be stored whole. */
const SPARE_BYTES = 8 << 20;
const PROGRESS_STEP = 1024;

export async function sweep(context: FoldContext, options: SweepOptions): Promise<SweepReport> {
  const { disk, layout } = context;
  const { signal, patienceMs } = options;
  const state = { hasBegun: false };
  const run = () => {
    state.hasBegun = true;
    return new Sweep(context, options).run();
  };
  try {
    const waiting = { signal, ...(patienceMs !== undefined && { patienceMs }) };
    return await withLock(disk, layout.lock("sweep"), run, waiting);
  } catch (error) {
    if (state.hasBegun || !hasCode(error, "BUSY")) throw error;
    throw new ReverieError("BUSY", "An import, sync, backup, gc or purge is using the store.", {
      hint: "Nothing was changed. Try again once that has ended.",
    });
  }
}

class Sweep {
  readonly #context: FoldContext;
  readonly #options: SweepOptions;
  readonly #live: Live;
  readonly #litter: Litter;
  /** Its own, so that no rescan by a reader closes them. */
  readonly #files: ObjectFiles;

  constructor(context: FoldContext, options: SweepOptions) {
    this.#context = context;
    this.#options = options;
    this.#live = new Live(context.view);
    this.#litter = new Litter(context.disk, context.layout);
    this.#files = new ObjectFiles(context.disk, context.layout.objects);
  }

  async run(): Promise<SweepReport> {
    const { disk, layout, view } = this.#context;
    const [files, litter] = [this.#files, this.#litter];
    const size = () => {
      view.objectFiles.rescan();
      return { packs: view.objectFiles.packs.length, bytes: measure(disk, layout.gitDir).bytes };
    };
    const before = size();
    try {
      await litter.clearScratch();
      await this.#holding("repack", () => this.#holding("fold", () => litter.clearTemporaries()));
      this.#requireRoom(view.journal?.size ?? 0);
      await this.#options.rewrite?.();
      const dropped = await this.#holding("repack", () => this.#drop());
      const after = size();
      return {
        objects: { kept: this.#live.objects.size, dropped },
        packs: { before: before.packs, after: after.packs },
        litter: { files: litter.files, bytes: litter.bytes },
        bytes: { before: before.bytes, after: after.bytes },
      };
    } finally {
      files.close();
    }
  }

  async #drop(): Promise<number> {
    const { disk, layout } = this.#context;
    const { merge = false, signal, onProgress } = this.#options;
    const [files, litter, live] = [this.#files, this.#litter, this.#live];
    const orphans = await this.#holding("fold", async () => {
      await fold({ ...this.#context, passingRefs: undefined });
      files.rescan();
      return litter.orphans(files.packs);
    });
    const unsound = files.packs.find((pack) => !hasSoundIndex(pack));
    if (unsound) throw damaged(`${unsound.path}.idx fails its checksum`);

    // A pack that has lost its index may hold the only sound copy of something.
    const thorough = orphans.some((name) => name.endsWith(".pack"));
    await live.mark(thorough, signal, () => {
      const done = live.objects.size;
      if (done % PROGRESS_STEP === 0) onProgress?.({ phase: "marking", done, total: null });
    });

    const { groups, kept, doomed } = await this.#holding("fold", async () => {
      files.rescan();
      litter.clearOrphans(files.packs, orphans);
      await this.#context.writer.exclusively(() => live.followRefs());
      const found = { packs: [...files.packs], loose: looseObjects(disk, layout.objects) };
      const plan = planSweep(disk, found, live.objects, merge);
      for (const { path } of files.packs) live.accountFor(path);
      await this.#announce([...plan.doomed]);
      return plan;
    });

    if (groups.length > 0) litter.clearDerived();
    const keeper = new Keeper(this.#context, kept);
    try {
      const total = groups.reduce((sum, { liveBytes }) => sum + liveBytes, 0);
      let done = 0;
      for (const group of groups) {
        onProgress?.({ phase: "packing", done, total });
        await this.#replace(group, keeper);
        done += group.liveBytes;
      }
    } finally {
      keeper.close();
    }
    await this.#holding("fold", () => this.#announce([]));
    return [...doomed].filter((oid) => !live.objects.has(oid)).length;
  }

  async #replace(group: Group, keeper: Keeper): Promise<void> {
    const { view, writer } = this.#context;
    const live = this.#live;
    if (group.liveBytes > 0) this.#requireRoom(group.liveBytes);
    const packed = group.packs.flatMap((pack) => pack.index.entries().map(({ oid }) => oid));
    const unsecured = new Set([...packed, ...group.loose.keys()]);
    const needed = () => [...unsecured].filter((oid) => live.objects.has(oid));
    const removeUnlessNeeded = () => {
      for (const path of keeper.written) live.accountFor(path);
      live.followWrites();
      if (needed().length > 0) return false;
      keeper.remove(group);
      return true;
    };
    do {
      const oids = needed();
      await keeper.secure(group, oids, this.#options.signal);
      for (const oid of oids) unsecured.delete(oid);
    } while (!(await this.#holding("fold", () => writer.exclusively(removeUnlessNeeded))));
    // The room comes back only once no file is open.
    for (const pack of group.packs) pack.close();
    view.objectFiles.forgetDropped();
  }

  /** Posts a notice, in a new journal that holds only what refs reach. Needs the fold lock. */
  #announce(doomed: readonly Oid[]): Promise<void> {
    const { disk, layout, view, writer } = this.#context;
    return writer.exclusively(({ changes: { objects, refs } }) => {
      postNotice(disk, layout.sweepNotice, doomed);
      const carried = { refs, objects: reachable(objects, refs.values(), new Set()) };
      Journal.start(disk, layout.journal, carried);
      this.#litter.clearTorn();
      view.catchUp();
    });
  }

  #requireRoom(bytes: number): void {
    const { disk, layout } = this.#context;
    const [free, wanted] = [disk.freeBytes(layout.gitDir), bytes + SPARE_BYTES];
    if (free >= wanted) return;
    const amounts = `${shownBytes(wanted)} of free space, and its disk has ${shownBytes(free)}`;
    throw new ReverieError("DISK_FULL", `Repacking the store needs ${amounts}.`, {
      hint: "Free some space and run it again. Nothing was lost.",
    });
  }

  #holding<T>(lock: string, work: () => T | Promise<T>): Promise<T> {
    const { disk, layout } = this.#context;
    const waiting: LockOptions = { signal: this.#options.signal };
    return withLock(disk, layout.lock(lock), work, waiting);
  }
}
