import { realpathSync } from "node:fs";
import { blockedError, type Hooks, type Occurrence, type Verdict } from "../agent/hooks/hooks.ts";
import type { QueuedMessage } from "../agent/turn-context.ts";
import { hasCode, ReverieError, unlessMissing } from "../base/errors.ts";
import type { Session } from "../sessions/session.ts";
import { asReverieError } from "./exit.ts";
import type { Invocation } from "./invocation.ts";
import type { Setup } from "./setup.ts";

export type StartSource = "startup" | "resume" | "fork" | "clear";
export type EndReason = "prompt_input_exit" | "resume" | "fork" | "clear" | "other";

type Signal = AbortSignal | undefined;

/** The hooks around a conversation's turns: for its sessions' coming and going, and its prompts. */
export class SessionHooks {
  readonly #cli: Invocation;
  /** Where the conversation last worked. */
  #cwd: string | undefined;
  /** The session that has had its start and not yet its end, with the hooks that it started under. */
  #current: { session: Session; hooks: Hooks; context: string } | undefined;

  constructor(cli: Invocation) {
    this.#cli = cli;
  }

  /** What the SessionStart hooks had for the model. */
  get context(): string | undefined {
    return this.#current?.context;
  }

  async start(session: Session, { hooks, config }: Setup, source: StartSource, signal: Signal) {
    const current = (this.#current = { session, hooks, context: "" });
    const [old_cwd, new_cwd] = [this.#cwd ?? this.#folder(), session.place.cwd];
    this.#cwd = new_cwd;
    const started = await this.#fire(hooks, signal, {
      event: "SessionStart",
      names: [source],
      at: session,
      fields: { source, model: config.model },
    });
    current.context = started.context;
    if (old_cwd === new_cwd) return;
    const fields = { old_cwd, new_cwd };
    await this.#fire(hooks, signal, { event: "CwdChanged", at: session, fields });
  }

  /** Fires once for each start. */
  async end(reason: EndReason, signal?: AbortSignal): Promise<void> {
    if (!this.#current) return;
    const { session: at, hooks } = this.#current;
    this.#current = undefined;
    await this.#fire(hooks, signal, {
      event: "SessionEnd",
      names: [reason],
      at,
      fields: { reason },
    });
  }

  /** Returns what the hooks have for the model. It throws `BLOCKED` if `prompt` is not to be sent. */
  async screen(prompt: string, session: Session | undefined, setup: Setup, signal: Signal) {
    const event = "UserPromptSubmit";
    if (setup.hooks.due(event).length === 0) return "";
    const at = session ?? { cwd: this.#folder() };
    const fields = { prompt, permission_mode: setup.config.permission_mode };
    const { blocked, context } = await this.#heeding(signal, async (signal) => {
      const verdict = await setup.hooks.fire({ event, at, fields, signal });
      if (!signal.aborted) return verdict;
      throw new ReverieError("INTERRUPTED", "The prompt was not sent.", { hint: "Send it again." });
    });
    if (blocked) throw blockedError(event, "the prompt", blocked);
    return context;
  }

  /** Those of `messages` that the hooks let through. The turn goes on without the others. */
  async screenQueued(messages: string[], session: Session, setup: Setup, signal: Signal) {
    const passed: QueuedMessage[] = [];
    for (const text of messages) {
      try {
        passed.push({ text, context: await this.screen(text, session, setup, signal) });
      } catch (error) {
        if (!hasCode(error, "BLOCKED", "INTERRUPTED")) throw error;
        this.#cli.out.warn(asReverieError(error), { again: true });
      }
    }
    return passed;
  }

  async #fire(hooks: Hooks, signal: Signal, what: Omit<Occurrence, "signal">): Promise<Verdict> {
    if (hooks.due(what.event).length === 0) return { blocked: undefined, context: "" };
    if (signal) return hooks.fire({ ...what, signal });
    return this.#cli.interruptible(async (own) => {
      const verdict = await hooks.fire({ ...what, signal: own });
      // Nobody else has seen this Ctrl+C, and it was meant for more than the hook.
      if (!own.aborted) return verdict;
      throw new ReverieError("INTERRUPTED", `A ${what.event} hook was interrupted.`, { hint: "" });
    });
  }

  /** Where the caller has no signal of its own, Ctrl+C gives one. */
  #heeding<T>(signal: Signal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return signal ? work(signal) : this.#cli.interruptible(work);
  }

  #folder(): string {
    const folder = this.#cli.path(".");
    return unlessMissing(() => realpathSync(folder)) ?? folder;
  }
}
