import type { ChalkInstance } from "chalk";
import type { DreamProgress, DreamReport } from "../../agent/dreams/dreaming.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { Refusal } from "../../memory/dreams/commit.ts";

export function progressNotice(progress: DreamProgress): string {
  if (progress.type === "waiting") return "Waiting for another dream in this project to end.";
  if (progress.type === "retry") return retryNotice(progress);
  return `Dreaming over ${plural(progress.turns, "turn")}, in ${plural(progress.calls, "model call")}.`;
}

export function retryNotice({ reason, delay_ms }: { reason: string; delay_ms: number }): string {
  return delay_ms > 0 ? `${reason} Trying again in ${(delay_ms / 1000).toFixed(1)} s.` : reason;
}

/** What a person needs to hear of a dream that they did not ask for. */
export function dreamNotices(report: DreamReport, waiting: number): string[] {
  return [headline(report), ...nextSteps(report, waiting)];
}

export function dreamLines(report: DreamReport, style: ChalkInstance): string[] {
  return [
    headline(report),
    ...report.accepted.map(({ part, action, summary }) =>
      style.green(oneLine(`+ ${action ?? ""} ${summary} (${part})`, 300)),
    ),
    ...refusalLines(report.rejected, style),
  ];
}

export function refusalLines(refusals: readonly Refusal[], style: ChalkInstance): string[] {
  return refusals.map(({ part, action, summary, reason }) =>
    style.yellow(oneLine(`! ${action ?? ""} ${summary} (${part}). ${reason}`, 600)),
  );
}

/** `waiting` counts the whole queue, and not only what this dream added to it. */
export function nextSteps({ dream, conflicts, remaining, withheld }: DreamReport, waiting: number) {
  const reasons = conflicts.map(({ reason }) => reason).join(" ");
  return [
    reasons && `${reasons} \`reverie memory show ${dream ?? ""}\` shows what is held back.`,
    waiting > 0 && waitingNotice(waiting),
    remaining > 0 && `Left for the next dream: ${plural(remaining, "turn")}.`,
    withheld > 0 &&
      `Not read: ${plural(withheld, "turn")} held with another provider's server. Name such a session with --resume to dream over it.`,
  ].filter((line) => typeof line === "string" && line !== "") as string[];
}

export function waitingNotice(count: number): string {
  const verb = count === 1 ? "waits" : "wait";
  return `${plural(count, "candidate")} for memory ${verb}: \`reverie memory review\`.`;
}

function headline({ dream, turns, accepted, rejected, candidates }: DreamReport): string {
  if (dream === null) return "There is nothing new to dream over.";
  const merged = candidates.filter(({ state }) => state === "approved").length;
  const counts = [
    `${plural(accepted.length, "proposal")} accepted`,
    `${rejected.length} refused`,
    ...(merged > 0 ? [`${merged} merged into memory`] : []),
  ];
  return `${dream} read ${plural(turns, "turn")}: ${counts.join(", ")}.`;
}
