import { hasCode, messageOf } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { Identity } from "../memory/parts/roster.ts";
import { readContext } from "../sessions/context.ts";
import { textOf, type EventBody, type Message, type SessionEvent } from "../sessions/events.ts";
import { publicEvents } from "../sessions/export/public-events.ts";
import { redactBlocks } from "../sessions/redaction.ts";
import type { SettledTurn } from "../sessions/transcript.ts";
import { parseMessage, parsePrompt, type Prompt } from "../sessions/validation.ts";
import { memoryBudget } from "./background.ts";
import { lookAhead, type Opening, type Outlook } from "./compaction/view.ts";
import { callWithHooks, speakUntilStopped } from "./hooks/in-turn.ts";
import { receiveMessages } from "./inbox.ts";
import { labelSession, wantsLabel } from "./labeller.ts";
import { ModelError, type Model } from "./model.ts";
import { withDefaults } from "./options.ts";
import { shieldedOptions } from "./redaction.ts";
import { resultOf, type TurnResult } from "./result.ts";
import type { Speech } from "./speak.ts";
import { accountForOrphans, narrowed } from "./subagents/tool.ts";
import { Allowance } from "./tools/allowance.ts";
import { equip } from "./tools/equip.ts";
import { rememberTools } from "./tools/remember.ts";
import type { RunOptions, Surroundings, TurnContext } from "./turn-context.ts";
import { checkPromptFits, requestBudget } from "./window.ts";

/**
 * Answers one prompt. A turn that ends without an answer settles as interrupted, and the call then
 * throws a `ModelError` that says why. Call it under `Session.supervise`, with that signal.
 */
export async function runTurn(
  surroundings: Surroundings,
  given: Prompt,
  chosen: RunOptions & { signal: AbortSignal },
): Promise<TurnResult> {
  const { session, memory } = surroundings;
  const options = shieldedOptions(withDefaults(chosen), session.redactor);
  const prompt = redactBlocks(session.redactor, parsePrompt(given));
  const { contextWindow, turnId } = options;
  checkPromptFits({ role: "user", content: prompt }, contextWindow);
  const target = targetOf(surroundings, options);
  const goal =
    options.by?.kind === "goal"
      ? new (await import("./goals/in-turn.ts")).GoalTurn(session)
      : undefined;
  const asked = goal ? parsePrompt(goal.objective) : prompt;
  const recall = await memory.recall(textOf(asked), memoryBudget(requestBudget(contextWindow)));
  const skills = memory
    .skills()
    .filter(({ enabled }) => enabled)
    .reverse();
  const notes = [...skills, ...recall.standing, ...recall.matches].map(({ id }) => id);
  const report = reporter(options);
  report(await receiveMessages(surroundings, options, "before"));
  const outlook = await lookAhead(session, prompt, options);
  const turn = await session.submit(prompt, { turnId, notes, to: target?.id, by: options.by });
  if (!turn.open) return resultOf(session.id, turn, true);

  if (recall.crowdedOut.length > 0) {
    surroundings.warn({
      message: `There was no room for ${plural(recall.crowdedOut.length, "older pinned note")}.`,
      hint: "Unpin some with `reverie memory unpin`, or shorten them.",
    });
  }
  const allowance = new Allowance(options.maxToolCalls, (tool, call) =>
    callWithHooks(context, tool, call),
  );
  const record = async (...events: EventBody[]) => report(await turn.note(events));
  const context: TurnContext = {
    ...surroundings,
    turn,
    prompt: asked,
    goal,
    recall,
    skills,
    options,
    allowance,
    record,
  };
  const settled = await answer(context, outlook, target, report);
  if (options.smallModel) labelIfNew(surroundings, options.smallModel, textOf(asked));
  return resultOf(session.id, settled, false);
}

/** A repeated turn may name a part that has retired since it answered. */
function targetOf({ session, memory }: Surroundings, { to, turnId }: RunOptions) {
  if (to === undefined) return undefined;
  const roster = memory.parts.roster(session.mode);
  const isAnswered = turnId && session.read().turn(turnId)?.settlement === "completed";
  return isAnswered ? roster.find(to) : roster.findActive(to);
}

/** Whatever goes wrong, the turn is settled before this returns or throws. */
async function answer(
  context: TurnContext,
  outlook: Outlook | undefined,
  target: Identity | undefined,
  report: (events: Iterable<SessionEvent>) => void,
): Promise<SettledTurn> {
  const { session, turn, options } = context;
  const reported = (settled: SettledTurn) => {
    report(settled.events);
    return settled;
  };
  const giveUp = async (failure: unknown, said?: Message): Promise<never> => {
    // Its usage may be the very thing that could not be recorded.
    const cut = said?.content.length ? [{ ...said, usage: undefined, partial: true as const }] : [];
    try {
      if (failure instanceof ModelError) await turn.setDispatched(failure.dispatched);
    } finally {
      const isTooLong = hasCode(failure, "CONTEXT_OVERFLOW") && cut.length === 0;
      reported(await (isTooLong ? turn.reject() : turn.interrupt(...cut)));
    }
    throw failure;
  };

  let opening: Opening;
  try {
    // A model whose name cannot be recorded must not be paid for an answer first.
    const { provider, name: model } = options.model;
    parseMessage({ role: "assistant", provider, model, content: [] });
    const transcript = session.read();
    const prompt = transcript.state.progress.next_seq - 1;
    report(transcript.events({ after: prompt - 1 }));
    // The outlook holds unless something else was recorded ahead of the prompt.
    const live = outlook?.prompt === prompt ? outlook.live : readContext(transcript.live());
    opening = { live, prompt, agreedCalls: outlook?.agreedCalls ?? 0, report };
  } catch (error) {
    await turn.setDispatched(false).finally(() => turn.interrupt());
    throw error;
  }

  const speech = await respond(context, opening, target).catch(giveUp);
  if ("failure" in speech) return giveUp(speech.failure, speech.cut);
  const limit = { type: "limited", turn_id: turn.turn_id, reason: "tool-calls" } as const;
  const closing = [...(context.allowance.isExceeded ? [limit] : []), ...(speech.closing ?? [])];
  return turn
    .completeWith(speech.last, closing)
    .then(reported, (failure: unknown) => giveUp(failure, speech.last));
}

async function respond(
  context: TurnContext,
  opening: Opening,
  target: Identity | undefined,
): Promise<Speech> {
  await accountForOrphans(context, opening);
  const equipment = await equip(context);
  // A goal that is over its budget does not pay for the parts to confer.
  if (context.session.mode === "solo" || context.goal?.isWrapUp) {
    const tools = narrowed(context, [...equipment.tools, ...rememberTools(context)]);
    const voice = {
      name: "reverie",
      persona: equipment.guidance,
      briefing: equipment.briefing,
      tools,
    };
    return speakUntilStopped(context, opening, voice);
  }
  const { answerAsParts } = await import("./parts/answer.ts");
  return answerAsParts(context, opening, target, equipment);
}

/** Passes each public event on once. */
function reporter({ onProgress }: RunOptions): (events: Iterable<SessionEvent>) => void {
  let reported = 0;
  return (events) => {
    for (const event of publicEvents(events)) {
      if (event.seq <= reported) continue;
      reported = event.seq;
      onProgress?.(event);
    }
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
