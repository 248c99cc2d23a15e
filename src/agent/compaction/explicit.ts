/** Compaction on request, between turns. */

import { hasCode, ReverieError } from "../../base/errors.ts";
import { messagesOf, readContext } from "../../sessions/context.ts";
import type { CompactionEvent } from "../../sessions/events.ts";
import type { Session } from "../../sessions/session.ts";
import { withDefaults } from "../options.ts";
import { contextTokens, describeCost, textTokens } from "../tokens.ts";
import type { RunOptions } from "../turn-context.ts";
import { requestBudget } from "../window.ts";
import { compact, interruptedCompaction, UNASKED_CALLS } from "./compact.ts";
import { Gauge } from "./gauge.ts";
import type { Cost } from "./source.ts";

export interface CompactOptions extends Pick<
  RunOptions,
  "model" | "contextWindow" | "signal" | "onProgress" | "hooks"
> {
  /** What the summary is to keep or leave out. */
  instructions?: string | undefined;
  /** Asked before a summary of more than three calls. Without it, that goes ahead. */
  confirmCost?: RunOptions["confirmCost"];
}

export interface CompactReport {
  session: string;
  /** `unchanged` and `trimmed` need no model. */
  outcome: "unchanged" | "trimmed" | "summarised";
  /** The new summary, if one was made. */
  summary: string | null;
  /** Estimates of the conversation as a model sees it. */
  tokens_before: number;
  tokens_after: number;
  calls: number;
  input_tokens: number;
  output_tokens: number;
}

/** A turn that is submitted meanwhile waits, so the summary is never of an outdated context. */
export async function compactSession(
  session: Session,
  options: CompactOptions,
): Promise<CompactReport> {
  const { model, contextWindow, instructions, confirmCost, onProgress } = withDefaults(options);
  checkInstructions(instructions ?? "", contextWindow);
  const approve = async (cost: Cost) => {
    if (cost.calls <= UNASKED_CALLS || !confirmCost || (await confirmCost(cost))) return;
    if (options.signal?.aborted) throw interruptedCompaction();
    throw new ReverieError("UNSAFE", `Nothing was compacted: it takes ${describeCost(cost)}.`, {
      hint: "Run `reverie compact --yes` to go ahead.",
      details: { cost },
    });
  };

  return session.supervise(
    (signal) =>
      session.betweenTurns(async (recorder) => {
        const record = (event: CompactionEvent) => session.writeCompaction(recorder, event);
        const live = readContext(session.read().live());
        const gauge = new Gauge(live, model, contextWindow, 0);
        const outcome = await compact({
          session,
          hooks: options.hooks,
          live,
          gauge,
          instructions,
          model,
          signal,
          onProgress,
          approve,
          record,
          trigger: "manual",
          maySummarise: true,
        }).catch((error: unknown) => {
          throw hasCode(error, "INTERRUPTED") ? interruptedCompaction() : error;
        });
        if (outcome.result === "failed") throw outcome.error;

        const after = outcome.result === "unchanged" ? live : readContext(session.read().live());
        return {
          session: session.id,
          outcome: outcome.result,
          summary: outcome.result === "summarised" ? (after.summary?.text ?? null) : null,
          tokens_before: contextTokens(messagesOf(live)),
          tokens_after: contextTokens(messagesOf(after)),
          calls: outcome.calls,
          input_tokens: outcome.usage.input_tokens,
          output_tokens: outcome.usage.output_tokens,
        };
      }),
    options.signal,
  );
}

/** They go with every piece, so they must leave room for one. */
function checkInstructions(instructions: string, window: number): void {
  if (textTokens(instructions) <= requestBudget(window) / 8) return;
  throw new ReverieError("TOO_LARGE", "The instructions for the summary are too long.", {
    hint: "Say in a few sentences what it should keep.",
  });
}
