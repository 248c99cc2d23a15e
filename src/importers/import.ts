import { join, resolve } from "node:path";
import { SearchIndex } from "../indexes/search/search-index.ts";
import { importMemory, memoryFolderOf } from "./claude-code/memory.ts";
import { subagentFoldersOf } from "./claude-code/neighbours.ts";
import { runPass, type Assignment } from "./crew.ts";
import type { FileResult, JobResult } from "./file-importer.ts";
import { Gauge } from "./gauge.ts";
import { Ledger } from "./ledger.ts";
import type { ImportOptions, ImportReport } from "./report.ts";
import { clearScratch, scratchPath } from "./scratch.ts";
import type { Stamp } from "./stamp.ts";
import { Tally } from "./tally.ts";
import { findFiles } from "./walk.ts";

export type Surroundings = Assignment["context"] & { indexFolder: string };

const MOST_PASSES = 6;
const PROGRESS_EVERY_MS = 100;

/**
 * Imports the sessions in files and folders, which it only reads. Relative paths start at
 * `context.cwd`. A file that fails is reported, and stops no other.
 */
export async function importPaths(
  context: Surroundings,
  paths: readonly string[],
  options: ImportOptions = {},
): Promise<ImportReport> {
  const { store, cwd, indexFolder } = context;
  const named = paths.map((path) => resolve(cwd, path));
  const found = await findFiles(
    [...named, ...named.flatMap(subagentFoldersOf)],
    [store.gitDir, indexFolder],
  );
  const ledger = new Ledger(store, join(indexFolder, "imports"));
  const tally = new Tally(found, store.warn);

  const unread: Stamp[] = [];
  const memoryFolders = new Set<string>();
  for (const { stamp } of found) {
    if (!stamp) continue;
    const [known, memory] = [ledger.recall(stamp), memoryFolderOf(stamp.path)];
    const settlesNow = stamp.path === options.ended?.path && known?.holdsUntil !== Infinity;
    if (known && !settlesNow) tally.add(known);
    else if (memory) memoryFolders.add(memory);
    else unread.push(stamp);
  }
  try {
    await readFiles(context, unread, options, ({ files, storedBytes }) => {
      tally.storedBytes += storedBytes;
      for (const file of files) {
        tally.add(file);
        if (!options.dryRun && !file.problem && !file.needsAnotherPass) ledger.note(file);
      }
    });
  } finally {
    await ledger.save();
  }
  const report = tally.report();
  // After the sessions, which make their projects known.
  for (const folder of options.signal?.aborted ? [] : memoryFolders) {
    const { skipped, failed, ...notes } = await importMemory(context, folder, options);
    report.skipped.push(...skipped);
    report.failed.push(...failed);
    for (const outcome of ["imported", "updated", "unchanged"] as const)
      report.notes[outcome].push(...notes[outcome]);
  }
  return report;
}

async function readFiles(
  context: Surroundings,
  files: readonly Stamp[],
  { dryRun = false, onProgress, signal, ended }: ImportOptions,
  onResult: (result: JobResult) => void,
): Promise<void> {
  const gauge = new Gauge();
  const stop = () => gauge.stop();
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const tell = () =>
    onProgress?.({ phase: "reading", done: Math.min(gauge.bytesDone, total), total });
  // What the listener throws from a timer would end the process.
  const thrown: unknown[] = [];
  const timer = setInterval(() => {
    try {
      tell();
    } catch (error) {
      thrown.push(error);
      stop();
    }
  }, PROGRESS_EVERY_MS);
  const settings = { dryRun, ended, scratch: scratchPath() };
  const index = new SearchIndex(context.store, context.indexFolder);
  let indexing = Promise.resolve();

  try {
    for (let pass = 1, left = files; left.length > 0 && !gauge.isStopped; pass++) {
      const again = new Set<string>();
      const hear = (result: JobResult) => {
        for (const file of result.files) {
          if (file.needsAnotherPass && pass === MOST_PASSES) giveUp(file);
          else if (file.needsAnotherPass) again.add(file.path);
        }
        onResult(result);
        // No write fails because of an index, whose next update does what is left undone here.
        for (const gathered of result.gathered)
          indexing = indexing.then(() => index.adopt(gathered)).catch(() => undefined);
      };
      const run = () =>
        runPass({ context, settings, gauge, onResult: hear }, left, pass === 1).finally(
          () => indexing,
        );
      // A sweep would drop the packs that are written before their refs move.
      await (dryRun ? run() : context.store.withoutSweep(run));
      left = left.filter(({ path }) => again.has(path));
    }
    if (thrown.length > 0) throw thrown[0];
    tell();
  } finally {
    clearInterval(timer);
    signal?.removeEventListener("abort", stop);
    clearScratch(settings.scratch);
  }
}

function giveUp(file: FileResult): void {
  delete file.needsAnotherPass;
  file.problem = { reason: "Its sessions kept changing meanwhile. Try again.", kind: "failed" };
}
