import { ModelError } from "../../agent/model.ts";
import type { TurnResult } from "../../agent/result.ts";
import type { TurnProgress } from "../../agent/run-turn.ts";
import { printable } from "../../base/text.ts";
import { INTERRUPTION_MARKER } from "../../sessions/events.ts";
import type { Output } from "../output.ts";

/** Prints the answer of `turn` as it arrives, unless stdout is to be JSON, and ends its line. */
export async function showAnswer(
  out: Output,
  turn: (onProgress: (progress: TurnProgress) => void) => Promise<TurnResult>,
): Promise<TurnResult> {
  let last = "\n";
  const print = (text: string) => {
    if (out.isJson || text === "") return;
    out.write(printable(text));
    last = text;
  };
  const endLine = () => print(last.endsWith("\n") ? "" : "\n");

  try {
    const result = await turn((progress) => {
      if (progress.type === "text_delta") print(progress.text);
      if (progress.type === "retry")
        out.notice(
          `${progress.reason} Trying again in ${(progress.delay_ms / 1000).toFixed(1)} s.`,
        );
    });
    if (result.reused) print(result.text);
    endLine();
    if (result.reused) out.notice("This is the stored answer to that turn; no model was asked.");
    if (result.limited) out.notice("The answer stops at the model's output limit.");
    if (result.response_outcome === "empty") out.notice("The model's answer was empty.");
    return result;
  } catch (error) {
    endLine();
    if (error instanceof ModelError) out.notice(INTERRUPTION_MARKER);
    throw error;
  }
}
