/** Compaction in the course of a turn. This is loaded only once a context is nearly full. */

import { ReverieError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { messagesOf, readContext, type LiveContext } from "../../sessions/context.ts";
import type { CompactionTrigger, ContextMessage } from "../../sessions/events.ts";
import type { Session } from "../../sessions/session.ts";
import { contextTokens, describeCost } from "../tokens.ts";
import type { RunOptions, TurnContext } from "../turn-context.ts";
import { fitToBudget } from "../window.ts";
import { compact, interruptedCompaction, UNASKED_CALLS } from "./compact.ts";
import type { Gauge } from "./gauge.ts";
import { planCompaction, type Occasion } from "./plan.ts";
import { costOf, type Cost } from "./source.ts";
import type { Opening } from "./view.ts";

/** After each failure in a row, twice as many turns pass before a summary is paid for again. */
const LONGEST_PAUSE_TURNS = 32;
/** A request that has to be cut leaves room, so that the next steps can add to it. */
const CUT_SHARE = 0.7;

/** Asks now if the turn would have to. Returns how many calls it may make without asking again. */
export async function agreeOnCost(
  session: Session,
  occasion: Occasion,
  options: RunOptions,
): Promise<number> {
  const source = isPaused(occasion.live) ? undefined : planCompaction(occasion)?.summary?.source;
  if (!source || source.pieces.length <= UNASKED_CALLS) return 0;
  await requireConsent(session, costOf(source), options);
  // The turn's own plan also counts its instructions and tools, which can move one boundary.
  return source.pieces.length + 1;
}

/** Makes room for the speaker of one turn. */
export class Compactor {
  readonly #context: TurnContext;
  readonly #opening: Opening;
  readonly #gauge: Gauge;
  #agreedCalls: number;
  #hasFailed = false;

  constructor(context: TurnContext, opening: Opening, gauge: Gauge) {
    this.#context = context;
    this.#opening = opening;
    this.#gauge = gauge;
    this.#agreedCalls = opening.agreedCalls;
  }

  /**
   * What to send in place of `sent`, or nothing if that cannot be bettered. It is made from the log
   * alone, so nothing private can reach a summary.
   */
  async makeRoom(
    sent: ContextMessage[],
    trigger: Exclude<CompactionTrigger, "manual">,
  ): Promise<ContextMessage[] | undefined> {
    const { session, options, warn } = this.#context;
    const { model, signal, onProgress } = options;
    const gauge = this.#gauge;
    const live = readContext(session.read().live());
    const outcome = await compact({
      session,
      hooks: options.hooks,
      live,
      gauge,
      trigger,
      prompt: this.#opening.prompt,
      model,
      signal,
      onProgress,
      maySummarise: !this.#hasFailed && !isPaused(live),
      approve: (cost) => this.#approve(cost),
      record: async (event) => {
        const after = session.nextSeq - 1;
        await session.noteCompaction(event);
        this.#opening.report(session.read().events({ after }));
      },
    });
    if (outcome.result === "trimmed" || outcome.result === "summarised") {
      const shorter = readContext(session.read().live());
      const compacted = messagesOf(shorter);
      const fits = gauge.overhead + contextTokens(compacted) <= gauge.window;
      return (fits ? undefined : this.#cut(shorter, compacted)) ?? compacted;
    }
    if (outcome.result === "failed") {
      this.#hasFailed = true;
      warn({ message: outcome.error.message, hint: outcome.error.hint });
    }
    const mayFit = trigger === "automatic" && gauge.size(sent) <= gauge.window;
    return mayFit ? undefined : this.#cut(live, sent);
  }

  /** The last resort, which keeps the session usable and records nothing. */
  #cut(live: LiveContext, sent: ContextMessage[]): ContextMessage[] | undefined {
    const { session, warn } = this.#context;
    const size = contextTokens(sent);
    const room = Math.min(this.#gauge.budget(sent) - this.#gauge.overhead, size);
    const logged = messagesOf(live);
    // A queued message or a hook's objection may have come since, and is not the prompt.
    const prompt = live.entries.find(({ seq }) => seq === this.#opening.prompt);
    const position = prompt && logged.indexOf(prompt.message);
    const { messages, shortened, omitted } = fitToBudget(logged, room * CUT_SHARE, position);
    if (contextTokens(messages) >= size) return undefined;
    session.forgetReads();
    const cuts = [
      ...(shortened > 0 ? [`${plural(shortened, "tool result")} shortened`] : []),
      ...(omitted > 0 ? [`${plural(omitted, "old message")} left out`] : []),
    ];
    if (cuts.length > 0) {
      warn({
        message: `For want of a summary, the model sees this conversation with ${cuts.join(" and ")}.`,
        hint: "The transcript is whole. Run `reverie compact`, or raise context_window if the model takes more.",
      });
    }
    return messages;
  }

  async #approve(cost: Cost): Promise<void> {
    const { session, turn, options } = this.#context;
    const unasked = Math.max(this.#agreedCalls, UNASKED_CALLS);
    this.#agreedCalls = 0;
    if (cost.calls <= unasked) return;
    await requireConsent(session, cost, options).catch(async (refusal: unknown) => {
      await turn.setDispatched(false);
      throw refusal;
    });
  }
}

function isPaused({ failures: { count, turnsSince } }: LiveContext): boolean {
  return count > 0 && turnsSince < Math.min(2 ** count, LONGEST_PAUSE_TURNS);
}

async function requireConsent(session: Session, cost: Cost, { confirmCost, signal }: RunOptions) {
  if (await confirmCost?.(cost)) return;
  if (signal?.aborted) throw interruptedCompaction();
  const message = `This conversation is far larger than the model's window. Summarising it takes ${describeCost(cost)}.`;
  throw new ReverieError("UNSAFE", message, {
    hint: `To go ahead, run \`reverie compact --resume ${session.summary().handle}\` and send the prompt again.`,
    details: { cost },
  });
}
