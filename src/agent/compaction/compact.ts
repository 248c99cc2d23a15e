/** Carries out one compaction. It takes effect as one event at its end, or not at all. */

import { hasCode, messageOf, ReverieError } from "../../base/errors.ts";
import {
  NO_USAGE,
  textOf,
  type CompactionEvent,
  type SummaryFault,
  type Usage,
} from "../../sessions/events.ts";
import type { Session } from "../../sessions/session.ts";
import { addUsage } from "../../sessions/state.ts";
import { collectAnswer, interrupted, retryProgress } from "../answer.ts";
import { blockedError, type Hooks } from "../hooks/hooks.ts";
import { ModelError, type Model, type ModelOutput } from "../model.ts";
import { contextTokens, textTokens } from "../tokens.ts";
import type { TurnProgress } from "../turn-context.ts";
import { planCompaction, type Occasion } from "./plan.ts";
import { costOf, requestFor, type Cost, type Source } from "./source.ts";
import { parseSummary } from "./summary.ts";

export interface Job extends Occasion {
  model: Model;
  signal: AbortSignal;
  /** Whether a summary may be asked for. A trim needs no leave. */
  maySummarise: boolean;
  /** Called before each attempt at a summary. It throws to refuse. */
  approve(cost: Cost): Promise<void>;
  session: Session;
  /** Those for PreCompact run before a summary, and may block it. */
  hooks: Hooks | undefined;
  record(event: CompactionEvent): Promise<void>;
  onProgress?: ((progress: TurnProgress) => void) | undefined;
}

export interface Spending {
  calls: number;
  usage: Usage;
}

export type Outcome = Spending &
  ({ result: "unchanged" | "trimmed" | "summarised" } | { result: "failed"; error: ReverieError });

type Attempt = { summary: string } | { fault: SummaryFault; cause?: unknown; tokens?: number };

/** More calls than this need the user's consent. */
export const UNASKED_CALLS = 3;
/** How often the pieces are made smaller when the summariser itself overflows. */
const MOST_RETRIES = 4;

const FAULTS = {
  empty: "The model's summary was empty",
  "analysis-only": "The model gave its analysis but no summary",
  ambiguous: "The model's reply did not hold exactly one whole summary",
  truncated: "The model's summary was cut off at its output limit",
  "too-long": "The model's summary was too long to be of use",
  provider: "The model gave no summary",
  interrupted: "The summary was interrupted",
} satisfies Record<SummaryFault, string>;

/** Throws if it is interrupted or refused. Whatever was paid for is recorded in any case. */
export async function compact(job: Job): Promise<Outcome> {
  const { trigger, gauge } = job;
  const spent: Spending = { calls: 0, usage: NO_USAGE };
  const recordFailure = async (reason: SummaryFault) => {
    if (spent.calls > 0) await job.record({ type: "compaction_failed", trigger, reason, ...spent });
  };

  for (let retries = 0; ; retries++) {
    const { trims = [], summary: needed } = planCompaction(job) ?? {};
    if (needed ? !job.maySummarise : trims.length === 0) {
      await recordFailure("provider");
      return { result: "unchanged", ...spent };
    }
    const event = { type: "compaction", trigger, ...(trims.length > 0 && { trims }) } as const;
    if (!needed) {
      const keep_from = job.live.summary?.keep_from ?? 1;
      await job.record({ ...event, keep_from, ...(spent.calls > 0 && spent) });
      return { result: "trimmed", ...spent };
    }

    const error = retries === 0 ? await objection(job) : undefined;
    if (error) return { result: "failed", error, ...spent };
    const cost = costOf(needed.source);
    await job.approve(cost).catch(async (refusal: unknown) => {
      await recordFailure("interrupted");
      throw refusal;
    });
    job.onProgress?.({ type: "compacting", calls: cost.calls });
    const attempt = await summarise(job, needed.source, spent);
    if ("summary" in attempt) {
      await job.record({ ...event, ...needed.kept, ...attempt, ...spent });
      return { result: "summarised", ...spent };
    }

    const { fault, cause, tokens = 0 } = attempt;
    const mayRetry = hasCode(cause, "CONTEXT_OVERFLOW") && retries < MOST_RETRIES;
    if (mayRetry && gauge.overflowed(tokens, messageOf(cause), 0.5)) continue;
    await recordFailure(fault);
    // The summariser does not act on the turn's prompt, so that stays safe to send again.
    if (fault === "interrupted") throw interrupted(false);
    return { result: "failed", error: failure(fault, cause), ...spent };
  }
}

export function interruptedCompaction(): ReverieError {
  return new ReverieError("INTERRUPTED", "The compaction was interrupted.", {
    hint: "The context is as it was.",
  });
}

async function objection(job: Job): Promise<ReverieError | undefined> {
  const { hooks, session, signal, instructions = "" } = job;
  const [event, trigger] = ["PreCompact", job.trigger === "manual" ? "manual" : "auto"] as const;
  const fields = { trigger, custom_instructions: instructions };
  const verdict = await hooks?.fire({ event, names: [trigger], at: session, fields, signal });
  return verdict?.blocked ? blockedError(event, "the summary", verdict.blocked) : undefined;
}

/** Rolls one summary forward through the pieces, and adds what that costs to `spent`. */
async function summarise(job: Job, source: Source, spent: Spending): Promise<Attempt> {
  const { model, signal } = job;
  const onOutput = (output: ModelOutput) => {
    if (output.type === "retry") job.onProgress?.(retryProgress(output));
  };
  let summary: string | undefined;
  for (const piece of source.pieces) {
    const request = requestFor(source, piece, summary);
    const answer = await collectAnswer(model, { ...request, signal }, onOutput);
    if ("failure" in answer) {
      const { failure: cause } = answer;
      if (!(cause instanceof ModelError) || cause.dispatched) spent.calls++;
      const tokens = textTokens(request.instructions) + contextTokens(request.messages);
      return { fault: signal.aborted ? "interrupted" : "provider", cause, tokens };
    }
    spent.calls++;
    spent.usage = addUsage(spent.usage, answer.usage);
    if (answer.truncated) return { fault: "truncated" };
    const parsed = parseSummary(textOf(answer.content));
    if ("fault" in parsed) return parsed;
    if (textTokens(parsed.summary) > source.size.most) return { fault: "too-long" };
    summary = parsed.summary;
  }
  return summary === undefined ? { fault: "empty" } : { summary };
}

function failure(fault: SummaryFault, cause: unknown): ReverieError {
  const why = cause === undefined ? "" : ` ${messageOf(cause)}`;
  return new ReverieError("PROVIDER", `${FAULTS[fault]}, so nothing was compacted.${why}`, {
    hint: "Try `reverie compact` again, perhaps with another --model.",
    cause,
  });
}
