import { ReverieError } from "../base/errors.ts";
import type { Disk } from "./disk/disk.ts";
import { checkFormat, META_REF } from "./format.ts";
import { Journal } from "./journal/journal.ts";
import type { Layout } from "./layout.ts";
import type { GitObject, ObjectReader, Oid } from "./objects/object.ts";
import { ObjectFiles } from "./packs/object-files.ts";
import { refAfter } from "./refs/packed-refs.ts";
import { RefFiles } from "./refs/ref-files.ts";
import { RefSnapshot } from "./refs/ref-snapshot.ts";
import { SweepWatch } from "./sweep/notice.ts";

/** This process's picture of the repository: the journal laid over git's own files. */
export class View implements ObjectReader {
  readonly objectFiles: ObjectFiles;
  readonly refFiles: RefFiles;
  readonly sweeps: SweepWatch;
  readonly #disk: Disk;
  readonly #layout: Layout;
  /** Absent until the first write to a new store or a mirror. */
  #journal: Journal | undefined;
  #checkedMeta: Oid | undefined;
  #generations = 0;
  #isNoticeDue = true;

  constructor(disk: Disk, layout: Layout) {
    this.#disk = disk;
    this.#layout = layout;
    this.objectFiles = new ObjectFiles(disk, layout.objects);
    this.refFiles = new RefFiles(disk, layout.gitDir);
    this.sweeps = new SweepWatch(disk, layout.sweepNotice, this.objectFiles);
  }

  get journal(): Journal | undefined {
    return this.#journal;
  }

  /** False until the first transaction has written the meta branch. */
  get hasFormat(): boolean {
    return this.#checkedMeta !== undefined;
  }

  /** Catches up with other writers, and says whether the journal is still the same generation. */
  catchUp(): boolean {
    const known = this.#journal;
    const same = known ? known.isCurrent : !this.#disk.stat(this.#layout.journal);
    if (same) known?.catchUp();
    else {
      const { journal } = this.#layout;
      this.#journal = this.#disk.stat(journal) && new Journal(this.#disk, journal);
      known?.close();
      this.#isNoticeDue = true;
      this.#generations++;
      this.#checkedMeta = undefined;
    }
    if (!this.#journal) Journal.checkNotLost(this.#disk, this.#layout.journal);
    if (this.#isNoticeDue) this.sweeps.look();
    this.#isNoticeDue = false;
    if (!this.#checkedMeta || this.#journal?.changes.refs.has(META_REF)) this.#checkFormat();
    return same;
  }

  read(oid: Oid): GitObject {
    return this.#journal?.changes.objects.get(oid) ?? this.objectFiles.read(oid);
  }

  has(oid: Oid): boolean {
    return this.#journal?.changes.objects.has(oid) === true || this.objectFiles.has(oid);
  }

  /** Reads all that refs led to at the last catch-up, even once a fold has dropped it. */
  lasting(): ObjectReader {
    const journalled = this.#journal?.changes.objects;
    return { read: (oid) => journalled?.get(oid) ?? this.read(oid) };
  }

  /** A ref's value as of the last catch-up. Only the journal lock keeps that current. */
  lockedRef(name: string): Oid | undefined {
    return refAfter(this.#journal?.changes.refs, name, () => this.refFiles.get(name));
  }

  /** The values that `names` all had at one moment, which is after this call began. */
  refs(names: readonly string[]): (Oid | undefined)[] {
    const filed = this.#withJournalAfter(() => names.map((name) => this.refFiles.get(name)));
    return names.map((name, row) => refAfter(this.#journal?.changes.refs, name, () => filed[row]));
  }

  /** See `Store.marks`. It is as of the last catch-up. */
  markOf(name: string): string {
    return `${this.#generations} ${String(this.#journal?.changes.refs.get(name))}`;
  }

  /** Every ref at one moment, which is after this call began. */
  snapshot(): RefSnapshot {
    const { loose, packed } = this.#withJournalAfter(() => ({
      loose: this.refFiles.loose("refs/", { tolerant: true }),
      packed: this.refFiles.packed(),
    }));
    return new RefSnapshot(packed, new Map([...loose, ...(this.#journal?.changes.refs ?? [])]));
  }

  close(): void {
    this.#journal?.close();
    this.objectFiles.close();
    this.refFiles.close();
  }

  /**
   * Reads ref files, then the journal. A fold writes only refs that its generation overrides, so
   * whatever it had half written is hidden, provided that the generation stayed the same.
   */
  #withJournalAfter<T>(readFiles: () => T): T {
    for (;;) {
      const value = readFiles();
      if (this.catchUp()) return value;
    }
  }

  #checkFormat(): void {
    const meta = this.lockedRef(META_REF);
    if (meta && meta !== this.#checkedMeta) checkFormat(this, meta);
    if (!meta && !this.#journal && this.#holdsForeignRefs()) {
      throw new ReverieError("UNSAFE", `${this.#layout.gitDir} is not a reverie store.`, {
        hint: "It is a git repository with no meta branch. Choose another home, or move it away.",
      });
    }
    this.#checkedMeta = meta;
  }

  #holdsForeignRefs(): boolean {
    const { refFiles } = this;
    const hasRefs =
      refFiles.looseNames("refs/").length > 0 || !refFiles.packed().list("").next().done;
    // A store gets its journal before any ref, and one may have been made since the last look.
    return hasRefs && !this.#disk.stat(this.#layout.journal);
  }
}
