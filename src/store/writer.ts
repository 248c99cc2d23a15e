import { dirname } from "node:path";
import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import { explainSystemError } from "../base/errors.ts";
import type { Disk, DiskFile } from "./disk/disk.ts";
import { ensureFolder } from "./disk/files.ts";
import { acquire } from "./disk/lock.ts";
import { Draft, type RefReader } from "./draft.ts";
import { META_REF, writeMeta } from "./format.ts";
import { SyncFailure, type Journal } from "./journal/journal.ts";
import type { Changes } from "./journal/record.ts";
import { prepareRepository, type Layout } from "./layout.ts";
import type { Oid } from "./objects/object.ts";
import type { View } from "./view.ts";

interface Waiting {
  build: (draft: Draft) => unknown;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/** Appends transactions to the journal. Those that wait together share one record and one sync. */
export class Writer {
  readonly #disk: Disk;
  readonly #layout: Layout;
  readonly #view: View;
  readonly #current: RefReader;
  readonly #onAppended: (changes: Changes) => void;
  #lockFile: DiskFile | undefined;
  #prepared = false;
  #waiting: Waiting[] = [];
  #flushing: Promise<void> | undefined;
  #syncFailure: SyncFailure | undefined;

  constructor(disk: Disk, layout: Layout, view: View, onAppended: (changes: Changes) => void) {
    this.#disk = disk;
    this.#layout = layout;
    this.#view = view;
    this.#current = { read: (oid) => view.read(oid), ref: (name) => view.lockedRef(name) };
    this.#onAppended = onAppended;
  }

  transact<T>(build: (draft: Draft) => T): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#waiting.push({ build, resolve: resolve as Waiting["resolve"], reject });
      this.#flushing ??= this.#flush();
    });
  }

  /** Runs `work` under the journal lock, caught up. No other writer runs until it returns. */
  async exclusively<T>(work: (journal: Journal) => T): Promise<T> {
    const path = this.#layout.lock("journal");
    try {
      if (this.#syncFailure) throw this.#syncFailure;
      if (!this.#lockFile) {
        ensureFolder(this.#disk, dirname(path));
        this.#lockFile = this.#disk.open(path, "ensure");
      }
      const lock = this.#lockFile;
      // Callers in this process share the open file and so its lock. What keeps them apart is
      // that nothing is awaited between the last attempt to take it and its release.
      while (!lock.tryLock("exclusive")) await acquire(lock, path, {});
      try {
        return work(this.#caughtUpJournal());
      } finally {
        lock.unlock();
      }
    } catch (error) {
      if (error instanceof SyncFailure) this.#syncFailure = error;
      const cause = error instanceof SyncFailure ? error.cause : error;
      throw explainSystemError(cause, this.#layout.gitDir);
    }
  }

  /** Resolves once every transaction begun so far has ended. */
  async drain(): Promise<void> {
    await this.#flushing;
  }

  close(): void {
    this.#lockFile?.close();
  }

  #caughtUpJournal(): Journal {
    // This also refuses a store that is too new, before anything in it is touched.
    this.#view.catchUp();
    while (!this.#prepared || !this.#view.journal) {
      prepareRepository(this.#disk, this.#layout);
      this.#prepared = true;
      this.#view.catchUp();
    }
    return this.#view.journal;
  }

  async #flush(): Promise<void> {
    while (this.#waiting.length > 0) {
      await nextTurnOfLoop();
      let batch: Waiting[] | undefined;
      try {
        await this.exclusively((journal) =>
          this.#append(journal, (batch = this.#waiting.splice(0))),
        );
      } catch (error) {
        for (const { reject } of batch ?? this.#waiting.splice(0)) reject(error);
      }
    }
    this.#flushing = undefined;
  }

  #append(journal: Journal, batch: Waiting[]): void {
    const record = new Draft(this.#current);
    if (!this.#view.hasFormat) record.update(META_REF, { from: undefined, to: writeMeta(record) });

    const isJournalled = (oid: Oid) =>
      record.changes.objects.has(oid) || journal.changes.objects.has(oid);
    const answers = batch.map(({ build, resolve, reject }) => {
      const draft = new Draft(record);
      try {
        const value = build(draft);
        this.#view.sweeps.check(draft.changes, isJournalled);
        record.absorb(draft);
        return () => resolve(value);
      } catch (error) {
        return () => reject(explainSystemError(error, this.#layout.gitDir));
      }
    });

    // A transaction that changes nothing still vouches for what it has read.
    if (record.changes.refs.size === 0) journal.syncWhatWasRead();
    else journal.append(record.changes);
    for (const answer of answers) answer();
    this.#onAppended(record.changes);
  }
}
