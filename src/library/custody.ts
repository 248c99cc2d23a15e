import type { BackupOptions, BackupReport } from "../care/backup/backup.ts";
import type { RestoreOptions, RestoreReport } from "../care/backup/restore.ts";
import type { GcOptions, GcReport } from "../care/gc/gc.ts";
import type { Stats, StatsOptions } from "../care/stats.ts";
import type { DoctorOptions, DoctorReport } from "../care/doctor/report.ts";
import type { Holdings } from "../purge/holdings.ts";
import type { PurgeOptions, PurgeReport, PurgeTarget } from "../purge/purge.ts";
import type { SyncOptions, SyncReport } from "../sync/options.ts";
import type { Remote } from "../sync/remotes.ts";
import type { Jobs } from "./jobs.ts";

/** What is done to a store as a whole. Whatever a signal or closing stops throws `INTERRUPTED`. */
export class Custody {
  readonly #holdings: Holdings;
  readonly #jobs: Jobs;

  /** @internal */
  constructor(holdings: Holdings, jobs: Jobs) {
    this.#holdings = holdings;
    this.#jobs = jobs;
  }

  /** Erases a text, a session, a note or a project from all history, for good. */
  purge(target: PurgeTarget, options: PurgeOptions = {}): Promise<PurgeReport> {
    const work = async (signal: AbortSignal) =>
      (await import("../purge/purge.ts")).purge(this.#holdings, target, { ...options, signal });
    const hint = "It may be partly done. Run it again to finish.";
    return this.#jobs.runAs("purge", options.signal, work, hint);
  }

  /** Whether the session with this id was purged. */
  async wasPurged(session: string): Promise<boolean> {
    const { readTombstones } = await import("../store/tombstones.ts");
    return readTombstones(this.#holdings.store).some(
      ({ kind, sessions }) => kind !== "text" && sessions.includes(session),
    );
  }

  /** Fetches, merges and pushes. There is one report for each remote. */
  sync(options: SyncOptions = {}): Promise<SyncReport[]> {
    return this.#jobs.run(options.signal, async (signal) =>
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

  /** Where the home's space goes. */
  stats(options: StatsOptions = {}): Promise<Stats> {
    return this.#jobs.runAs("count", options.signal, async (signal) =>
      (await import("../care/stats.ts")).stats(this.#holdings, { ...options, signal }),
    );
  }

  /** Repacks the store and drops what nothing needs. Old checkpoints go only when asked. */
  gc(options: GcOptions = {}): Promise<GcReport> {
    return this.#jobs.runAs("gc", options.signal, async (signal) =>
      (await import("../care/gc/gc.ts")).gc(this.#holdings, { ...options, signal }),
    );
  }

  /** Writes a consistent snapshot to `file`, as a git bundle. */
  backup(file: string, options: BackupOptions = {}): Promise<BackupReport> {
    return this.#jobs.runAs("backup", options.signal, async (signal) =>
      (await import("../care/backup/backup.ts")).backup(this.#holdings, file, {
        ...options,
        signal,
      }),
    );
  }

  /** Merges a backup into the store. Newer history stays. */
  restore(file: string, options: RestoreOptions = {}): Promise<RestoreReport> {
    return this.#jobs.runAs("restore", options.signal, async (signal) =>
      (await import("../care/backup/restore.ts")).restore(this.#holdings, file, {
        ...options,
        signal,
      }),
    );
  }

  /** Checks the store, and repairs it if asked. For one that cannot be opened, import `doctor`. */
  doctor(options: DoctorOptions = {}): Promise<DoctorReport> {
    return this.#jobs.run(options.signal, async (signal) => {
      const { runDoctor } = await import("../care/doctor/doctor.ts");
      return runDoctor(this.#holdings.home, { ...options, signal }, this.#holdings.store.disk);
    });
  }
}
