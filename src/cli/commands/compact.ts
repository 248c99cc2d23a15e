import type { CompactReport } from "../../agent/compaction/explicit.ts";
import { plural } from "../../base/text.ts";
import type { Session } from "../../sessions/session.ts";
import { costNotice, isConfirmed } from "../asking.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { retryNotice } from "../render/dream.ts";
import { requireSession } from "../session-choice.ts";
import { setUp, type Setup } from "../setup.ts";

export const compactCommand: Command = {
  name: "compact",
  args: "[instructions...]",
  summary: "Shorten what the model sees of a session; the transcript stays whole",
  flags: ["yes"],
  converses: true,
  examples: ["--continue compact", '--resume fix-login-12 compact "Keep the failing test names"'],
  async run(cli, ...words) {
    const session = await requireSession(cli, "compact");
    const setup = await setUp(cli, session, []);
    const instructions = words.join(" ");
    await cli.interruptible((signal) => showCompact(cli, setup, session, { instructions, signal }));
  },
};

interface Request {
  instructions: string;
  signal: AbortSignal;
}

export async function showCompact(
  cli: Invocation,
  { model, config, hooks }: Setup,
  session: Session,
  { instructions, signal }: Request,
): Promise<void> {
  const { reverie, out } = cli;
  const report = await reverie.compact(session, {
    model,
    hooks,
    contextWindow: config.context_window,
    instructions,
    signal,
    confirmCost(cost) {
      if (cli.screen && !cli.flags.yes)
        return isConfirmed(cli, costNotice(cost), "Go ahead?", signal);
      // With nobody to ask, having asked to compact is consent enough to a cost that is shown.
      out.notice(costNotice(cost));
      return Promise.resolve(true);
    },
    onProgress(progress) {
      if (progress.type === "retry") out.notice(retryNotice(progress));
      if (progress.type === "compacting")
        out.notice(`Summarising in ${plural(progress.calls, "model call")}…`);
    },
  });
  out.result(report, () => [describe(report)]);
  if (report.outcome === "summarised" && model.provider === "demo")
    out.notice("The demo summarises by plain rules, and keeps far less than a model would.");
}

function describe(report: CompactReport): string {
  const [before, after] = [count(report.tokens_before), count(report.tokens_after)];
  const change = `from about ${before} tokens to ${after}`;
  switch (report.outcome) {
    case "unchanged":
      return `The context is within budget, at about ${before} tokens. No model was asked.`;
    case "trimmed":
      return `Trimmed old tool output and images, ${change}. No summary was needed.`;
    case "summarised": {
      const used = `${count(report.input_tokens)} input and ${count(report.output_tokens)} output tokens`;
      return `Compacted the context ${change}, in ${plural(report.calls, "model call")} (${used}).`;
    }
  }
}

function count(tokens: number): string {
  return tokens.toLocaleString("en-US");
}
