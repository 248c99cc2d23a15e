/** Creates, lists and deletes jobs. */

import { ReverieError } from "../../base/errors.ts";
import { shortId, startsId } from "../../base/ids.ts";
import { LARGEST, shownLimit } from "../../base/limits.ts";
import { onlyMatch } from "../../base/selection.ts";
import { quote } from "../../base/text.ts";
import type { Projects } from "../../projects/projects.ts";
import type { PermissionMode } from "../../sessions/events.ts";
import { parsePrompt, parseSettings } from "../../sessions/validation.ts";
import type { Store } from "../../store/store.ts";
import { nextOccurrence } from "./calendar.ts";
import { addJob, NO_RECEIPT, readJobs, readReceipts, removeJob } from "./jobs.ts";
import type { Job, LoopRun, Receipt } from "./jobs.ts";
import { parseSchedule, parseTimezone } from "./schedule.ts";

const MOST_JOBS = 50;

/** The store, as seen from one folder. */
export interface LoopSite {
  store: Store;
  projects: Projects;
  cwd: string;
}

export interface LoopOptions {
  /** The most that the job's turns may do. `ask` unless given. */
  permissionMode?: PermissionMode | undefined;
  /** An IANA name. The process's own zone unless given. */
  timezone?: string | undefined;
}

export interface Loop extends Job {
  /**
   * `claimed`: a process has it queued or running. `unfinished`: that process ended first, so the
   * next scheduler delivers it. The last three are of a one-shot whose only moment has passed.
   */
  status: "waiting" | "claimed" | "unfinished" | "missed" | "failed" | "cancelled";
  next_at: string | null;
  last: LoopRun | null;
}

export async function createLoop(
  { store, projects, cwd }: LoopSite,
  schedule: string,
  prompt: string,
  options: LoopOptions,
): Promise<Loop> {
  const now = store.now();
  const timezone = parseTimezone(options.timezone);
  const when = parseSchedule(schedule, timezone, now);
  const { permissionMode: permission_mode = "ask" } = options;
  parseSettings({ permission_mode });
  parsePrompt(prompt);
  if (Buffer.byteLength(prompt) > LARGEST.scheduledPrompt) {
    throw new ReverieError(
      "TOO_LARGE",
      `A scheduled prompt is limited to ${shownLimit("scheduledPrompt")}.`,
      {
        hint: "Put the text in a file, and have the prompt name that file.",
      },
    );
  }
  const place = await projects.register(cwd);
  const job: Job = {
    id: shortId("loop"),
    project: place.project,
    cwd: place.cwd,
    prompt: store.redactor.text(prompt),
    ...when,
    timezone,
    permission_mode,
    created_at: new Date(now).toISOString(),
  };
  await store.transact((draft) => {
    if (readJobs(draft).length >= MOST_JOBS) {
      throw new ReverieError("TOO_LARGE", `There are ${MOST_JOBS} loops, which is the limit.`, {
        hint: "Delete one. `reverie loop list --all` shows those of every project.",
      });
    }
    addJob(draft, job);
  });
  return describe(job, NO_RECEIPT, false, now);
}

export async function listLoops(site: LoopSite, all: boolean): Promise<Loop[]> {
  const { store } = site;
  const held = await store.claims("loops").holders();
  const receipts = readReceipts(store);
  return readJobs(store)
    .filter((job) => all || isOfProject(site, job))
    .map((job) => describe(job, receipts[job.id] ?? NO_RECEIPT, held.has(job.id), store.now()));
}

/** Another project's job needs its whole id, so that a short prefix cannot reach it by accident. */
export async function deleteLoop(site: LoopSite, selector: string): Promise<Job> {
  const find = (jobs: Job[]) => {
    const matches = jobs.filter(
      (job) => job.id === selector || (startsId(job.id, selector) && isOfProject(site, job)),
    );
    const job = onlyMatch(selector, matches, "loop", ({ id }) => id);
    if (job) return job;
    throw new ReverieError("NOT_FOUND", `There is no loop ${quote(selector)}.`, {
      hint: "`reverie loop list` shows them.",
    });
  };
  const { id } = find(readJobs(site.store));
  return site.store.transact((draft) => {
    const job = find(readJobs(draft).filter((other) => other.id === id));
    removeJob(draft, id);
    return job;
  });
}

export function isOfProject({ projects, cwd }: LoopSite, job: Job): boolean {
  return projects.current(job.project) === projects.locate(cwd).project;
}

function describe(job: Job, receipt: Receipt, isHeld: boolean, now: number): Loop {
  const { pending, last } = receipt;
  const next = nextOccurrence(job, pending === null ? receipt : { ...receipt, through: now }, now);
  const spent = last === null || last.outcome === "completed" ? "missed" : last.outcome;
  const idle = next === undefined ? spent : "waiting";
  return {
    ...job,
    status: pending === null ? idle : isHeld ? "claimed" : "unfinished",
    next_at: next === undefined ? null : new Date(next).toISOString(),
    last,
  };
}
