import { Tally, type Activity } from "../../../reports/activity.ts";
import { contextUseOf, type ContextUse } from "../../../reports/context.ts";
import { delegatedCharges } from "../../../reports/delegated.ts";
import type { Charge } from "../../../reports/spending.ts";
import type { Transcript } from "../../../sessions/transcript.ts";
import type { Conversation } from "../../conversation.ts";
import type { Output } from "../../output.ts";
import { subagentOptions } from "../../subagents.ts";
import type { PromptContext } from "../command.ts";

/** For each session that is driven, so that only its first report reads all of it. */
const tallies = new WeakMap<object, Tally>();

/** The conversation at the moment of one report. Before the first prompt it has no session. */
export class Sitting {
  readonly out: Output;
  readonly conversation: Conversation;
  readonly signal: AbortSignal;
  readonly transcript: Transcript | undefined;
  readonly place: { cwd: string; subfolder: string };
  readonly #cli: PromptContext["cli"];
  #activity: Activity | undefined;

  constructor({ cli, conversation, signal }: PromptContext) {
    this.#cli = cli;
    this.out = cli.out;
    this.conversation = conversation;
    this.signal = signal;
    this.transcript = conversation.session?.read();
    this.place = conversation.session?.place ?? cli.reverie.projects.here();
  }

  get activity(): Activity {
    const subject = this.conversation.session ?? this;
    const tally = tallies.get(subject) ?? new Tally();
    tallies.set(subject, tally);
    return (this.#activity ??= tally.update(this.transcript));
  }

  delegatedCharges(): Promise<Charge[]> {
    return delegatedCharges(this.#cli.reverie.sessions, this.activity.delegations);
  }

  async contextUse(): Promise<ContextUse> {
    const { memory, setup, config } = this.conversation;
    const { transcript, place } = this;
    const contextWindow = config.context_window;
    const given = {
      writeMode: config.dream_write_mode,
      recallScope: config.recall_scope,
      agents: (await subagentOptions(this.#cli, setup, place.cwd)).agents,
      context: this.conversation.hookContext,
    };
    return contextUseOf({ transcript, place, memory, model: setup.model, contextWindow, ...given });
  }
}
