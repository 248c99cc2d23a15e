import { ModelError } from "../../agent/model.ts";
import type { TurnResult } from "../../agent/result.ts";
import type { TurnProgress } from "../../agent/turn-context.ts";
import { plural, printable } from "../../base/text.ts";
import { INTERRUPTION_MARKER } from "../../sessions/events.ts";
import type { Output } from "../output.ts";
import { retryNotice } from "./dream.ts";
import { toolReporter } from "./tool-calls.ts";

const LIMITS = {
  "output-tokens": "The answer stops at the model's output limit.",
  "tool-calls": "The turn reached max_tool_calls.",
  "peer-rounds": "The parts were still conferring at max_rounds.",
};

/** Prints the answer of `turn` as it arrives, unless stdout is to be JSON, and ends its line. */
export async function showAnswer(
  out: Output,
  turn: (onProgress: (progress: TurnProgress) => void) => Promise<TurnResult>,
  signal?: AbortSignal,
): Promise<TurnResult> {
  let last = "\n";
  const print = (text: string) => {
    if (out.isJson || text === "") return;
    out.write(printable(text));
    last = text;
  };
  const endLine = () => print(last.endsWith("\n") ? "" : "\n");
  const reportTools = toolReporter(out, signal);

  try {
    const result = await turn((progress) => {
      if (progress.type === "text_delta") print(progress.text);
      else if (progress.type === "message") {
        // What is said after a tool call starts on a line of its own.
        endLine();
        reportTools(progress);
      } else if (progress.type === "compacting")
        out.notice(`Summarising the conversation, in ${plural(progress.calls, "model call")}…`);
      else if (progress.type === "compaction")
        out.notice("The model's context was compacted. The transcript is whole.");
      else if (progress.type === "retry") out.notice(retryNotice(progress));
      else if (progress.type === "speaker_chosen") out.notice(`${progress.speaker} answers.`);
      else if (progress.type === "proposed") out.notice(proposalNotice(progress));
    });
    if (result.reused) print(result.text);
    endLine();
    if (result.reused) out.notice("This is the stored answer to that turn; no model was asked.");
    for (const reason of result.limit_reasons) out.notice(LIMITS[reason]);
    if (result.response_outcome === "empty") out.notice("The model's answer was empty.");
    return result;
  } catch (error) {
    endLine();
    if (error instanceof ModelError) out.notice(INTERRUPTION_MARKER);
    throw error;
  }
}

function proposalNotice({ candidate, merged }: { candidate: string; merged: boolean }): string {
  return merged
    ? `The model saved a note: \`reverie memory show ${candidate}\`.`
    : "The model proposed a note, which waits for you: `reverie memory review`.";
}
