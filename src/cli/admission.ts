import type { RunOptions } from "../agent/turn-context.ts";
import { checkPromptFits } from "../agent/window.ts";
import type { Session } from "../sessions/session.ts";
import { parsePrompt } from "../sessions/validation.ts";
import type { SessionHooks } from "./session-hooks.ts";
import type { Setup } from "./setup.ts";

type Options = Pick<RunOptions, "turnId" | "signal">;

/** What a conversation has at the moment. */
interface Current {
  readonly session: Session | undefined;
  readonly setup: Setup;
}

/** Decides whether a conversation's prompts can and may be sent. The hooks see each only once. */
export class Admission {
  readonly #current: Current;
  readonly #hooks: SessionHooks;
  /** The prompt that was put to the hooks early, with what they had for the model. */
  #early: { prompt: string; context: string } | undefined;
  /** The same for the latest objective. */
  #objective: { text: string; context: string } | undefined;

  constructor(current: Current, hooks: SessionHooks) {
    this.#current = current;
    this.#hooks = hooks;
  }

  /** Throws unless `prompt` can and may be sent. Returns what hooks have for the model. */
  async admit(prompt: string, { turnId, signal }: Options): Promise<string> {
    const early = this.#early;
    this.#early = undefined;
    if (early?.prompt === prompt) return early.context;
    const { session, setup } = this.#current;
    checkPromptFits({ role: "user", content: parsePrompt(prompt) }, setup.config.context_window);
    // A turn that is answered from the log sends nothing.
    if (turnId && session?.read().turn(turnId)?.settlement === "completed") return "";
    return this.#hooks.screen(prompt, session, setup, signal);
  }

  /** Does now what the next {@link admit} would, if that is of the same prompt. */
  async admitEarly(prompt: string, options: Options): Promise<void> {
    this.#early = { prompt, context: await this.admit(prompt, options) };
  }

  async admitObjective(text: string, signal: AbortSignal | undefined): Promise<void> {
    this.#objective = { text, context: await this.admit(text, { signal }) };
  }

  /** What the hooks had for the objective of the session's goal. */
  goalContext(): string {
    const admitted = this.#objective;
    const objective = this.#current.session?.goal?.objective;
    return admitted && admitted.text === objective ? admitted.context : "";
  }
}
