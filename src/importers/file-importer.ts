/** One thread's share of an import: files go in, and come out as results once they are durable. */

import { hasCode } from "../base/errors.ts";
import type { Gathered } from "../indexes/search/gatherer.ts";
import { IMPORTERS, whyUnknown } from "./formats.ts";
import type { Gauge } from "./gauge.ts";
import type { Ending } from "./report.ts";
import { folderIn } from "./scratch.ts";
import { SourceFile, type Reading } from "./source-file.ts";
import type { Stamp } from "./stamp.ts";
import { Batch, type ImportContext, type OnLanding } from "./storing/batch.ts";
import { fillerOf } from "./storing/conversation.ts";
import type { Heads, Outcome, Unit } from "./storing/unit.ts";
import { reasonFor } from "./walk.ts";

export interface Settings {
  readonly dryRun: boolean;
  readonly ended?: Ending | undefined;
  /** A folder that need not exist, and that the caller removes. */
  readonly scratch: string;
}

export interface Job {
  readonly files: readonly { path: string; size: number }[];
  /** Whether to put off copies, because their originals may be yet to come. */
  readonly defersCopies: boolean;
  /** Whether to land all that is prepared, as opposed to waiting for a full batch. */
  readonly isLast: boolean;
}

export interface FileResult {
  readonly path: string;
  readonly sessions: { id: string; outcome: Outcome; heads: Heads }[];
  stamps: Stamp[];
  warnings: string[];
  readAt: number;
  /** From this time on, reading the same file again may give another result. */
  holdsUntil: number;
  /** An `unrelated` file is of no known format, and an `empty` one has no conversation. */
  problem?: { reason: string; kind: "failed" | "unrelated" | "empty" | "purged" };
  /** It was put off, or the store changed under it. */
  needsAnotherPass?: true;
}

export interface JobResult {
  readonly files: FileResult[];
  readonly storedBytes: number;
  /** The postings of the new sessions that have landed, if they were gathered. */
  readonly gathered: Gathered[];
}

/** These are no file's fault, and the next would fare no better. */
const STORE_FAILURES = ["DISK_FULL", "READ_ONLY", "IO", "CLOSED", "STORE_TOO_NEW", "BUSY"];

export class FileImporter {
  readonly #batch: Batch;
  readonly #settings: Settings;
  readonly #gauge: Gauge;
  readonly #reading: Reading;
  /** Files that have been read, some of whose sessions may not have landed. */
  readonly #read: FileResult[] = [];
  readonly #finished: FileResult[] = [];
  readonly #gathered: Gathered[] = [];
  #reportedBytes = 0;

  constructor(context: ImportContext, settings: Settings, gauge: Gauge) {
    this.#batch = new Batch(context);
    this.#settings = settings;
    this.#gauge = gauge;
    this.#reading = {
      shared: new Map(),
      onRead: (bytes) => gauge.read(bytes),
      scratch: () => folderIn(settings.scratch),
    };
  }

  async run({ files, defersCopies, isLast }: Job): Promise<JobResult> {
    await this.#batch.lookForDrivers(this.#settings.dryRun);
    for (const [position, { path, size }] of files.entries()) {
      if (this.#gauge.isStopped) break;
      this.#batch.expected = files.length - position;
      this.#gauge.begin(size);
      this.#read.push(await this.#importFile(path, defersCopies));
      this.#gauge.end();
    }
    if (isLast) await this.#land();
    const { storedBytes } = this.#batch.bulk;
    const result = {
      files: this.#finished.splice(0),
      storedBytes: storedBytes - this.#reportedBytes,
      gathered: this.#gathered.splice(0),
    };
    this.#reportedBytes = storedBytes;
    return result;
  }

  async #importFile(path: string, defersCopies: boolean): Promise<FileResult> {
    const result: FileResult = {
      path,
      sessions: [],
      stamps: [],
      warnings: [],
      readAt: Date.now(),
      holdsUntil: Infinity,
    };
    await this.#attempt(result, async () => {
      const file = await SourceFile.open(path, this.#reading);
      [result.stamps, result.warnings] = [file.stamps, file.warnings];
      try {
        await this.#importConversations(file, result, defersCopies);
      } finally {
        file.close();
      }
    });
    return result;
  }

  async #importConversations(file: SourceFile, result: FileResult, defersCopies: boolean) {
    const importer = IMPORTERS.find((candidate) => candidate.recognises(file));
    if (!importer) {
      result.problem = { reason: whyUnknown(file), kind: "unrelated" };
      return;
    }
    const ended = this.#settings.ended?.path === result.path ? this.#settings.ended : undefined;
    let isEmpty = true;
    for await (const found of importer.read(file)) {
      if ("leaves" in found && found.leaves.length === 0) continue;
      isEmpty = false;
      const filler =
        "fill" in found ? found : fillerOf(importer.format, found, file.modifiedAt, ended);
      if (defersCopies && filler.isCopy) {
        result.needsAnotherPass = true;
        continue;
      }
      const prepare = (unit: Unit) => filler.fill(unit, this.#settings.dryRun);
      await this.#attempt(result, () => this.#batch.add(prepare, landingOf(result)));
      if (this.#gauge.isStopped) {
        result.needsAnotherPass = true;
        return;
      }
      if (this.#batch.isFull) await this.#land();
    }
    if (isEmpty) result.problem = { reason: "It holds no conversation.", kind: "empty" };
  }

  async #attempt(result: FileResult, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (hasCode(error, ...STORE_FAILURES)) throw error;
      if (hasCode(error, "INTERRUPTED")) result.needsAnotherPass = true;
      else result.problem ??= { reason: reasonFor(error), kind: "failed" };
    }
  }

  async #land(): Promise<void> {
    const moved = await this.#batch.land();
    const gathered = this.#batch.gatherer?.take(moved);
    if (gathered) this.#gathered.push(gathered);
    for (const result of this.#read.splice(0)) this.#finished.push(result);
  }
}

/** Made apart from the conversation, which a closure beside it would keep in memory until landing. */
function landingOf(result: FileResult): OnLanding {
  return (unit, hasLanded) => {
    if (!hasLanded) {
      result.needsAnotherPass = true;
      return;
    }
    if (unit.purged === "session")
      result.problem ??= { reason: "It holds a session that was purged.", kind: "purged" };
    if (unit.purged === "text")
      result.warnings.push(`${result.path} still holds text that was purged, which was skipped.`);
    result.holdsUntil = Math.min(result.holdsUntil, unit.holdsUntil);
    for (const [id, outcome] of unit.outcomes)
      result.sessions.push({ id, outcome, heads: unit.headsOf(id) });
  };
}
