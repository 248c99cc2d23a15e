import { explainSystemError, ReverieError } from "../base/errors.ts";
import type { OnWarning } from "../base/warning.ts";
import { Redactor } from "../secrets/redactor.ts";
import { BlobPacker } from "./blob-packer.ts";
import { BulkWriter, type PackTarget } from "./bulk.ts";
import { Claims } from "./claims.ts";
import type { Disk } from "./disk/disk.ts";
import { withLock, type LockOptions } from "./disk/lock.ts";
import { nodeDisk } from "./disk/node-disk.ts";
import type { Draft, RefReader } from "./draft.ts";
import { layoutOf, type Layout } from "./layout.ts";
import type { GitObject, ObjectReader, Oid } from "./objects/object.ts";
import type { PackRequest } from "./packs/pack-stream.ts";
import type { RefSnapshot } from "./refs/ref-snapshot.ts";
import type { StoredObject } from "./sweep/every-object.ts";
import type { Space } from "./sweep/space.ts";
import type { SweepOptions, SweepReport } from "./sweep/sweep.ts";
import { Traffic, type QuarantineWork, type SweepGuard } from "./traffic.ts";
import { Upkeep } from "./upkeep.ts";
import { View } from "./view.ts";
import { Writer } from "./writer.ts";

export interface StoreOptions {
  /** The bare repository. It is made by the first write; reading creates nothing. */
  gitDir: string;
  disk?: Disk | undefined;
  /** Milliseconds since the epoch. */
  clock?: (() => number) | undefined;
  onWarning?: OnWarning | undefined;
  redactor?: Redactor | undefined;
  /**
   * Names refs that will soon be deleted. While they are small, folds leave them in the journal,
   * since only a sweep drops anything from a pack.
   */
  passingRefs?: (() => Promise<string[]>) | undefined;
  /** Runs under the sweep lock, before any ref is rewritten or any object dropped. */
  beforeSweep?: SweepGuard | undefined;
}

/** A git repository that any number of processes read and write, with durable transactions. */
export class Store implements RefReader {
  readonly gitDir: string;
  readonly disk: Disk;
  readonly now: () => number;
  readonly warn: OnWarning;
  /** For whoever brings text in. The store itself keeps the bytes that it is given. */
  readonly redactor: Redactor;
  readonly #layout: Layout;
  readonly #view: View;
  readonly #writer: Writer;
  readonly #upkeep: Upkeep;
  readonly #traffic: Traffic;
  /** Folds and bulk writes that callers have begun. They use files that closing lets go of. */
  readonly #jobs = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  /** Throws `STORE_TOO_NEW` if a later version of reverie wrote the store. */
  constructor(options: StoreOptions) {
    const {
      gitDir,
      disk = nodeDisk,
      clock = Date.now,
      onWarning = () => {},
      passingRefs,
    } = options;
    const layout = layoutOf(gitDir);
    const view = new View(disk, layout);
    const writer = new Writer(disk, layout, view, (changes) => this.#upkeep.appended(changes));
    this.gitDir = gitDir;
    this.now = clock;
    this.warn = onWarning;
    this.redactor = options.redactor ?? new Redactor();
    this.disk = disk;
    this.#layout = layout;
    this.#view = view;
    this.#writer = writer;
    this.#upkeep = new Upkeep({ disk, layout, view, writer, onWarning, passingRefs });
    const context = { disk, layout, view, writer, passingRefs: undefined };
    this.#traffic = new Traffic(this, context, options.beforeSweep);
    try {
      this.#reading(() => view.catchUp());
    } catch (error) {
      view.close();
      throw error;
    }
  }

  /** False until something has been written. */
  get exists(): boolean {
    this.#reading(() => this.#view.catchUp());
    return this.#view.hasFormat;
  }

  /**
   * Reads an object that a ref led to. One that no ref leads to any more may go with the next
   * fold, so follow a short-lived ref to its end before reading refs again or awaiting anything.
   */
  read(oid: Oid): GitObject {
    return this.#reading(() => this.#view.read(oid));
  }

  expect(oids: readonly Oid[]): void {
    this.#reading(() => this.#view.objectFiles.expect(oids));
  }

  /** Whether the object is still there. It is not read. */
  has(oid: Oid): boolean {
    return this.#reading(() => this.#view.has(oid));
  }

  ref(name: string): Oid | undefined {
    return this.refs([name])[0];
  }

  /** The current values of several refs, never from the middle of a transaction. */
  refs(names: readonly string[]): (Oid | undefined)[] {
    return this.#reading(() => this.#view.refs(names));
  }

  /**
   * Looks at the journal once, and gives each ref a mark that differs after any transaction that
   * changed its value. No ref file is read, so a fold changes every mark and stock git changes none.
   */
  marks(): (name: string) => string {
    this.#reading(() => this.#view.catchUp());
    return (name) => this.#view.markOf(name);
  }

  /** The current values of all refs. */
  snapshot(): RefSnapshot {
    return this.#reading(() => this.#view.snapshot());
  }

  /**
   * The one door for writes. `build` runs once, under the lock that all writers share, so it must
   * be short and synchronous. If it throws, nothing is written. When the promise resolves, all of
   * its changes survive a crash or a power loss; a crash before then keeps all or none.
   */
  transact<T>(build: (draft: Draft) => T): Promise<T> {
    return this.#closing ? Promise.reject(storeClosed()) : this.#writer.transact(build);
  }

  bulk(): BulkWriter {
    return new BulkWriter(this.#packTarget());
  }

  blobPacker(): BlobPacker {
    return new BlobPacker(this.#packTarget());
  }

  /** Runs `work` while no other process or caller holds the lock called `name`. */
  async withLock<T>(name: string, work: () => T | Promise<T>, options?: LockOptions): Promise<T> {
    try {
      return await withLock(this.disk, this.#layout.lock(name), work, options);
    } catch (error) {
      throw explainSystemError(error, this.gitDir);
    }
  }

  claims<Holder>(kind: string): Claims<Holder> {
    return new Claims(this.disk, this.#layout, kind);
  }

  /** Shows stock git all that is written so far. That also happens by itself, and at close. */
  async fold(): Promise<void> {
    if (this.exists) await this.#asJob(this.#upkeep.run());
  }

  /**
   * Drops every object that no ref reaches, a few packs at a time, and all abandoned files. It is
   * safe to kill, and others go on reading and making transactions. See {@link SweepOptions}.
   */
  sweep(options: SweepOptions = {}): Promise<SweepReport> {
    return this.#asJob(this.#traffic.sweep(options)).catch((error: unknown) => {
      throw explainSystemError(error, this.gitDir);
    });
  }

  /**
   * Runs `work` while no sweep does, after waiting for one to end. Wrap in it whatever relies, across
   * an `await`, on objects that no ref may reach: from making a bulk writer or adding a pack, to the
   * transaction that names them. Without it, a sweep in between fails that write with `CONFLICT`.
   * Calls may nest, but `work` must not sweep.
   */
  withoutSweep<T>(work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#traffic.withoutSweep(work, signal);
  }

  /** Lends `work` a place for packs from `source`. Call it within {@link withoutSweep}. */
  quarantine<T>(source: string, work: QuarantineWork<T>, signal?: AbortSignal): Promise<T> {
    return this.#traffic.quarantine(source, work, signal);
  }

  /** Every copy of every object in the journal, loose files and packs, each checked. */
  everyObject(signal?: AbortSignal): AsyncGenerator<StoredObject> {
    const journalled = this.exists ? this.#view.journal?.changes.objects : undefined;
    return this.#streaming(async () => {
      const { everyObject } = await import("./sweep/every-object.ts");
      return everyObject(this.disk, this.#layout, journalled, signal);
    });
  }

  /** What the store's files, and each object in them, take on disk. */
  async space(): Promise<Space> {
    const { spaceOf } = await import("./sweep/space.ts");
    return this.#reading(() => spaceOf(this.disk, this.#layout));
  }

  /** Reads all that refs led to when they were last read, even once a fold has dropped it. */
  lasting(): ObjectReader {
    const reader = this.#view.lasting();
    return { read: (oid) => this.#reading(() => reader.read(oid)) };
  }

  /** The bytes of one pack of what `tips` lead to. Call it straight after reading those refs. */
  packOf(request: PackRequest): AsyncGenerator<Buffer> {
    const reader = this.lasting();
    return this.#streaming(async () => {
      const { packStream } = await import("./packs/pack-stream.ts");
      return packStream(this.disk, this.#layout.objects, reader, request);
    });
  }

  /** Waits for the writes under way, folds, and lets go of every file. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    await this.#writer.drain();
    await Promise.allSettled(this.#jobs);
    await this.#upkeep.finish();
    this.#writer.close();
    this.#view.close();
  }

  #packTarget(): PackTarget {
    const view = this.#view;
    this.#reading(() => {
      view.catchUp();
      view.objectFiles.rescan();
    });
    const { token } = view.sweeps;
    return {
      read: (oid) => this.read(oid),
      holds: (oid) =>
        this.#reading(() => !view.sweeps.mayBeDoomed(oid) && view.objectFiles.holds(oid)),
      journalled: () => (this.exists ? view.journal?.changes.objects : undefined),
      pack: (objects) => this.#asJob(this.#traffic.pack(objects, token)),
    };
  }

  async *#streaming<Item>(start: () => Promise<AsyncGenerator<Item>>): AsyncGenerator<Item> {
    try {
      yield* await start();
    } catch (error) {
      throw explainSystemError(error, this.gitDir);
    }
  }

  #asJob<T>(job: Promise<T>): Promise<T> {
    this.#jobs.add(job);
    return job.finally(() => this.#jobs.delete(job));
  }

  #reading<T>(read: () => T): T {
    if (this.#closing) throw storeClosed();
    try {
      return read();
    } catch (error) {
      throw explainSystemError(error, this.gitDir);
    }
  }
}

export function storeClosed(): ReverieError {
  return new ReverieError("CLOSED", "The store is closed.", { hint: "Open it again." });
}
