import { oneLine } from "../base/text.ts";
import { textOf } from "../sessions/events.ts";
import type { Session } from "../sessions/session.ts";
import { collectAnswer } from "./answer.ts";
import type { Model } from "./model.ts";

const INSTRUCTIONS =
  "You are shown the first message of a conversation. Reply with a title for it of at most six " +
  "words, in the message's language, and nothing else. Do not answer the message.";
const PROMPT_SHOWN = 2000;
const TITLE_LIMIT = 80;
/** A session that gets no answer in this many turns keeps its prompt for a label. */
const EARLY_TURNS = 10;
/** Closing a session waits for its label, but no longer than this. */
const PATIENCE_MS = 5000;

/** Whether the session has just had its first answer, and still goes by its first prompt. */
export function wantsLabel(session: Session): boolean {
  const transcript = session.read();
  const { named, label, progress } = transcript.state;
  if (named || progress.turns > EARLY_TURNS || session.summary().label !== label) return false;
  return (
    transcript.turns().items.filter(({ settlement }) => settlement === "completed").length === 1
  );
}

/** Has `model` title the session after `prompt`. If it cannot, the prompt stays the label. */
export async function labelSession(session: Session, model: Model, prompt: string): Promise<void> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const answer = await collectAnswer(model, {
    instructions: INSTRUCTIONS,
    messages: [{ role: "user", content: [{ type: "text", text: oneLine(prompt, PROMPT_SHOWN) }] }],
    signal,
  });
  if ("failure" in answer) throw signal.aborted ? new Error("It took too long.") : answer.failure;
  // Some local servers leave a model's thinking in its text.
  const said = textOf(answer.content).replace(/^\s*<think>[^]*?(<\/think>|$)/, "");
  const [firstLine = ""] = session.redactor.text(said).trim().split("\n");
  const title = oneLine(firstLine, TITLE_LIMIT).replace(/^[\s"'`*#]+|[\s"'`*.]+$/g, "");
  if (title !== "") await session.rename(title, { by: "model" });
}
