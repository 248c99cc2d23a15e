import { hasCode, messageOf } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { Initiator, PermissionMode } from "../../sessions/events.ts";
import { permitsMore } from "../../sessions/inbox.ts";
import type { Claim } from "../../store/claims.ts";
import { dueOccurrence } from "./calendar.ts";
import { hasJob, NO_RECEIPT, readJobs, readReceipts, removeJob, writeReceipt } from "./jobs.ts";
import type { Job, LoopRun } from "./jobs.ts";
import { isOfProject, type LoopSite } from "./registry.ts";

/** A turn that kills its process must not do so at every start. */
const MOST_ATTEMPTS = 3;

/** `skipped`: the job was deleted first. `released`: it is left for the next scheduler. */
export interface LoopDelivery extends Omit<LoopRun, "outcome"> {
  outcome: LoopRun["outcome"] | "skipped" | "released";
}

/** One firing of a job. No other process gets this job until `deliver` or `release` has ended. */
export class LoopOccurrence {
  readonly job: Job;
  /** Whether an earlier holder left it unacknowledged, so that some of its work may be done. */
  readonly recovered: boolean;
  readonly #site: LoopSite;
  readonly #claim: Claim<unknown>;
  readonly #due: number;
  #isSpent = false;

  /** @internal */
  constructor(site: LoopSite, claim: Claim<unknown>, job: Job, due: number, recovered: boolean) {
    this.job = job;
    this.recovered = recovered;
    this.#site = site;
    this.#claim = claim;
    this.#due = due;
  }

  /** Whether the job belongs to the project of `cwd`. */
  isFor(cwd: string): boolean {
    return isOfProject({ ...this.#site, cwd }, this.job);
  }

  /** What marks a turn as this job's, and holds it to the stricter of the two permission modes. */
  runOptions(sessionMode: PermissionMode | null): {
    by: Initiator;
    permissionMode: PermissionMode;
  } {
    const [own, most] = [sessionMode ?? "ask", this.job.permission_mode];
    const permissionMode = permitsMore(own, most) ? most : own;
    return { by: { kind: "schedule", job: this.job.id }, permissionMode };
  }

  /**
   * Runs the turn, stores the receipt and lets go. A failure of `turn` is an outcome, and is not
   * thrown. A turn that `shutdown` cuts short gets no receipt, so it is delivered again.
   */
  async deliver(
    turn: () => Promise<{ session: string }>,
    shutdown?: AbortSignal,
  ): Promise<LoopDelivery> {
    if (this.#isSpent) return this.#ended("released");
    this.#isSpent = true;
    try {
      if (!hasJob(this.#site.store, this.job.id)) return this.#ended("skipped");
      if (shutdown?.aborted) return this.#ended("released");
      const attempts = readReceipts(this.#site.store)[this.job.id]?.attempts ?? 0;
      await this.#setAttempts(attempts + 1);
      let run: LoopRun;
      try {
        if (attempts >= MOST_ATTEMPTS)
          throw new Error(`Its process died during ${MOST_ATTEMPTS} tries, so it was given up.`);
        const { session } = await turn();
        run = { ...this.#ended("completed"), session };
      } catch (error) {
        if (shutdown?.aborted) {
          await this.#setAttempts(attempts);
          return this.#ended("released");
        }
        run = hasCode(error, "INTERRUPTED")
          ? this.#ended("cancelled")
          : {
              ...this.#ended("failed"),
              error: oneLine(this.#site.store.redactor.text(messageOf(error)), 300),
            };
      }
      await this.#acknowledge(run);
      return run;
    } finally {
      await this.#claim.release();
    }
  }

  /** Lets go without a receipt. It does nothing once `deliver` has begun. */
  async release(): Promise<void> {
    if (this.#isSpent) return;
    this.#isSpent = true;
    await this.#claim.release();
  }

  #ended<Outcome>(outcome: Outcome) {
    const due_at = new Date(this.#due).toISOString();
    const ended_at = new Date(this.#site.store.now()).toISOString();
    return { due_at, ended_at, outcome, session: null, error: null };
  }

  #setAttempts(attempts: number): Promise<void> {
    return this.#site.store.transact((draft) => {
      const receipt = readReceipts(draft)[this.job.id];
      if (receipt) writeReceipt(draft, this.job.id, { ...receipt, attempts });
    });
  }

  #acknowledge(last: LoopRun): Promise<void> {
    const { id, recurring } = this.job;
    // The receipt also covers whatever fell due meanwhile, so nothing piles up behind a long turn.
    const through = Math.max(this.#due, Date.parse(last.ended_at));
    return this.#site.store.transact((draft) => {
      if (!hasJob(draft, id)) return;
      if (!recurring && last.outcome === "completed") removeJob(draft, id);
      else writeReceipt(draft, id, { pending: null, through, last });
    });
  }
}

/** Claims what is due and free. While nothing is, it only reads. */
export async function claimDue(site: LoopSite, all: boolean): Promise<LoopOccurrence[]> {
  const { store } = site;
  const [receipts, now] = [readReceipts(store), store.now()];
  const due = readJobs(store)
    .filter((job) => dueOccurrence(job, receipts[job.id] ?? NO_RECEIPT, now) !== undefined)
    .filter((job) => all || isOfProject(site, job));
  const claimed: LoopOccurrence[] = [];
  try {
    for (const job of due) {
      const occurrence = await claimOne(site, job, now);
      if (occurrence) claimed.push(occurrence);
    }
  } catch (error) {
    await Promise.allSettled(claimed.map((occurrence) => occurrence.release()));
    throw error;
  }
  return claimed;
}

async function claimOne(site: LoopSite, job: Job, now: number) {
  const taken = await site.store.claims("loops").take(job.id, { pid: process.pid });
  if (!("claim" in taken)) return undefined;
  let occurrence: LoopOccurrence | undefined;
  try {
    // Asked again under the claim, since its last holder may have only just stored a receipt.
    occurrence = await site.store.transact((draft) => {
      const receipt = readReceipts(draft)[job.id] ?? NO_RECEIPT;
      const due = hasJob(draft, job.id) ? dueOccurrence(job, receipt, now) : undefined;
      if (due === undefined) return undefined;
      const recovered = receipt.pending !== null;
      if (!recovered) writeReceipt(draft, job.id, { ...receipt, pending: due });
      return new LoopOccurrence(site, taken.claim, job, due, recovered);
    });
    return occurrence;
  } finally {
    if (!occurrence) await taken.claim.release();
  }
}
