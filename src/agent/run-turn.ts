import { hasCode, messageOf } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { OnWarning } from "../base/warning.ts";
import { DEFAULT_CONTEXT_WINDOW } from "../config/keys.ts";
import type { Memory } from "../memory/memory.ts";
import type { Recall } from "../memory/recall.ts";
import { textOf, type SessionEvent } from "../sessions/events.ts";
import { publicEvents } from "../sessions/export/public-events.ts";
import type { Session } from "../sessions/session.ts";
import type { SettledTurn } from "../sessions/transcript.ts";
import type { OpenTurn } from "../sessions/turn.ts";
import { parseMessage, parsePrompt, type Prompt } from "../sessions/validation.ts";
import { collectAnswer } from "./answer.ts";
import { memoryBudget, memoryText } from "./background.ts";
import { labelSession, wantsLabel } from "./labeller.ts";
import { ModelError, type Model, type ModelRequest } from "./model.ts";
import { resultOf, type TurnResult } from "./result.ts";
import { textTokens } from "./tokens.ts";
import { checkPromptFits, fitToBudget, requestBudget } from "./window.ts";

/** What a turn reports as it runs: its public events once they are durable, and progress between. */
export type TurnProgress =
  | SessionEvent
  | { type: "text_delta"; text: string }
  | { type: "retry"; reason: string; delay_ms: number };

export interface RunOptions {
  model: Model;
  /** Titles a new session after its first answer. */
  smallModel?: Model | undefined;
  /** Replaces reverie's own instructions to the model. */
  instructions?: string | undefined;
  /** Makes the call safe to repeat: see {@link Session.submit}. */
  turnId?: string | undefined;
  /** In tokens. 128,000 unless given. */
  contextWindow?: number | undefined;
  /** Aborting it interrupts the turn. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: TurnProgress) => void) | undefined;
}

interface Surroundings {
  session: Session;
  memory: Memory;
  warn: OnWarning;
}

const SPEAKER = "reverie";
const INSTRUCTIONS =
  "You are reverie, an assistant in a developer's terminal. Answer directly and accurately, in " +
  "Markdown, and say so when you are unsure. You have no tools: if the conversation shows tool " +
  "calls, another agent made them earlier, and you cannot make any now.";

/**
 * Answers one prompt. A turn that ends without an answer settles as interrupted, and the call then
 * throws a `ModelError` that says why.
 */
export function runTurn(
  surroundings: Surroundings,
  prompt: Prompt,
  options: RunOptions,
): Promise<TurnResult> {
  const { session } = surroundings;
  return session.supervise(async (leaving) => {
    const content = parsePrompt(prompt);
    const { contextWindow = DEFAULT_CONTEXT_WINDOW, turnId } = options;
    checkPromptFits({ role: "user", content }, contextWindow);
    const recall = await surroundings.memory.recall(
      textOf(content),
      memoryBudget(requestBudget(contextWindow)),
    );
    const notes = [...recall.standing, ...recall.matches].map(({ id }) => id);
    const turn = await session.submit(content, { turnId, notes });
    if (!turn.open) return resultOf(session.id, turn, true);

    const signal = options.signal ? AbortSignal.any([leaving, options.signal]) : leaving;
    const settled = await answer(surroundings, turn, recall, { ...options, signal });
    if (options.smallModel) labelIfNew(surroundings, options.smallModel, textOf(content));
    return resultOf(session.id, settled, false);
  });
}

async function answer(
  surroundings: Surroundings,
  turn: OpenTurn,
  recall: Recall,
  options: RunOptions,
): Promise<SettledTurn> {
  const { model, onProgress = () => {} } = options;
  const report = (events: Iterable<SessionEvent>) => {
    for (const event of publicEvents(events)) onProgress(event);
  };
  const reported = (settled: SettledTurn) => {
    report(settled.events.slice(1));
    return settled;
  };

  const { provider, name } = model;
  const from = { role: "assistant", speaker: SPEAKER, provider, model: name } as const;
  let request: ModelRequest;
  try {
    // A model whose name cannot be recorded must not be paid for an answer first.
    parseMessage({ ...from, content: [] });
    const transcript = surroundings.session.read();
    report(transcript.events({ after: transcript.state.progress.next_seq - 2 }));
    request = buildRequest(surroundings, transcript.context(), recall, options);
  } catch (error) {
    await turn.setDispatched(false).finally(() => turn.interrupt());
    throw error;
  }

  const outcome = await collectAnswer(model, request, async (output) => {
    await turn.setDispatched(output.type !== "retry");
    if (output.type === "text") onProgress({ type: "text_delta", text: output.text });
    if (output.type === "retry")
      onProgress({ type: "retry", reason: output.reason, delay_ms: output.delayMs });
  });

  const { content } = outcome;
  const giveUp = async (failure: unknown): Promise<never> => {
    const cut = content.length > 0 ? [{ ...from, content, partial: true as const }] : [];
    try {
      if (failure instanceof ModelError) await turn.setDispatched(failure.dispatched);
    } finally {
      const isTooLong = hasCode(failure, "CONTEXT_OVERFLOW") && cut.length === 0;
      reported(await (isTooLong ? turn.reject() : turn.interrupt(...cut)));
    }
    throw failure;
  };
  if ("failure" in outcome) return giveUp(outcome.failure);
  const { usage, truncated } = outcome;
  return turn
    .complete({ ...from, content, usage, ...(truncated && { truncated }) })
    .then(reported, giveUp);
}

function buildRequest(
  { session, warn }: Surroundings,
  context: ModelRequest["messages"],
  { standing, matches, crowdedOut }: Recall,
  options: RunOptions,
): ModelRequest {
  const { instructions = INSTRUCTIONS, contextWindow = DEFAULT_CONTEXT_WINDOW, signal } = options;
  const budget = requestBudget(contextWindow);
  const [background, recalled] = [memoryText(standing), memoryText(matches)];
  if (crowdedOut.length > 0) {
    warn({
      message: `There was no room for ${plural(crowdedOut.length, "older pinned note")}.`,
      hint: "Unpin some with `reverie memory unpin`, or shorten them.",
    });
  }

  const room = budget - textTokens([instructions, background, recalled].join(""));
  const { messages, shortened, omitted } = fitToBudget(context, room);
  if (shortened + omitted > 0) {
    const cuts = [
      ...(shortened > 0 ? [`${plural(shortened, "old tool result")} shortened`] : []),
      ...(omitted > 0 ? [`${plural(omitted, "old message")} left out`] : []),
    ];
    warn({
      message: `To fit ${contextWindow} tokens, the model sees this conversation with ${cuts.join(" and ")}.`,
      hint: "The transcript is whole. Raise context_window if the model takes more.",
    });
  }
  return {
    instructions,
    background,
    messages,
    recalled,
    effort: session.settings.effort ?? undefined,
    signal,
  };
}

/** Runs on after the turn has returned, so that nobody waits for a title. */
function labelIfNew({ session, warn }: Surroundings, model: Model, prompt: string): void {
  if (prompt.trim() === "" || !wantsLabel(session)) return;
  session
    .supervise(() => labelSession(session, model, prompt))
    .catch((error: unknown) =>
      warn({ message: `The small model gave no label. ${messageOf(error)}` }),
    );
}
