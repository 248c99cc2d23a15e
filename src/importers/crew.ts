/** Shares files out among threads, if there is enough to do to be worth starting any. */

import { Thread, threadCount } from "../base/threads.ts";
import type { Warning } from "../base/warning.ts";
import type { RedactorSetup } from "../secrets/redactor.ts";
import type { Job, JobResult, Settings } from "./file-importer.ts";
import type { Gauge } from "./gauge.ts";
import type { ImportContext } from "./storing/batch.ts";

export interface ThreadSetup {
  redaction: RedactorSetup;
  gitDir: string;
  cwd: string;
  userHome: string | undefined;
  /** What the store's clock is ahead of the system's. */
  clockOffset: number;
  settings: Settings;
  gauge: SharedArrayBuffer;
}

export type ThreadReply = JobResult & { warnings: Warning[] };

export interface Assignment {
  readonly context: ImportContext & { userHome: string | undefined };
  readonly settings: Settings;
  readonly gauge: Gauge;
  readonly onResult: (result: JobResult) => void;
}

type Files = Job["files"];
type Hand = (job: Job) => Promise<JobResult>;

/** Less than this is done before a thread has warmed up. */
const WORTH_THREADS_BYTES = 8 << 20;
const JOB_BYTES = 4 << 20;
/** What a file costs besides its content. */
const FILE_BYTES = 16 << 10;

/**
 * The first pass takes files in any order, on every core. What that puts off, or what lost a race,
 * goes into later passes, which keep to the order given.
 */
export async function runPass(assignment: Assignment, files: Files, isFirst: boolean) {
  const { context, settings, gauge, onResult } = assignment;
  const jobs = inJobs(files);
  async function work(hand: Hand): Promise<void> {
    const defersCopies = isFirst && files.length > 1;
    for (let next; (next = jobs.shift());)
      onResult(await hand({ files: next, defersCopies, isLast: false }));
    onResult(await hand({ files: [], defersCopies, isLast: true }));
  }

  if (weightOf(files) < WORTH_THREADS_BYTES) {
    const { FileImporter } = await import("./file-importer.ts");
    const importer = new FileImporter(context, settings, gauge);
    return work((job) => importer.run(job));
  }
  const count = isFirst ? Math.min(threadCount(), jobs.length) : 1;
  // A file of tiny records has a tree as large as itself.
  const heapMb = files.reduce((most, { size }) => Math.max(most, Math.ceil(size / 2 ** 20)), 0);
  const threads = Array.from({ length: count }, () => inThread(assignment, heapMb, work));
  for (const outcome of await Promise.allSettled(threads))
    if (outcome.status === "rejected") throw outcome.reason;
}

async function inThread(
  { context: { store, cwd, userHome }, settings, gauge }: Assignment,
  heapMb: number,
  work: (hand: Hand) => Promise<void>,
): Promise<void> {
  const clockOffset = store.now() - Date.now();
  const setup = {
    gitDir: store.gitDir,
    cwd,
    userHome,
    clockOffset,
    settings,
    gauge: gauge.memory,
    redaction: store.redactor.setup,
  };
  const thread = new Thread<Job | "close", ThreadReply>(
    "import",
    setup satisfies ThreadSetup,
    heapMb,
  );
  const ask = async (job: Job | "close") => {
    const reply = await thread.ask(job);
    for (const warning of reply.warnings) store.warn(warning);
    return reply;
  };
  try {
    await work(ask);
    await ask("close");
  } catch (error) {
    gauge.stop();
    throw error;
  } finally {
    await thread.close();
  }
}

function inJobs(files: Files): Files[] {
  const jobs: Files[number][][] = [];
  let weight = Infinity;
  for (const file of files) {
    if (weight >= JOB_BYTES) {
      jobs.push([]);
      weight = 0;
    }
    jobs.at(-1)?.push(file);
    weight += weightOf([file]);
  }
  return jobs;
}

function weightOf(files: Files): number {
  return files.reduce((sum, { size }) => sum + size + FILE_BYTES, 0);
}
