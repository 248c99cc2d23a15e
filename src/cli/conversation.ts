import { joined } from "../agent/background.ts";
import { tuningOf } from "../agent/options.ts";
import type { TurnResult } from "../agent/result.ts";
import type { RunOptions } from "../agent/turn-context.ts";
import { quote } from "../base/text.ts";
import type { Config } from "../config/keys.ts";
import type { Layer } from "../config/layers.ts";
import type { Memory } from "../memory/memory.ts";
import type { Settings } from "../sessions/events.ts";
import type { Session } from "../sessions/session.ts";
import { Admission } from "./admission.ts";
import { AutoDreams } from "./auto-dreams.ts";
import { usageError } from "./command.ts";
import type { Invocation } from "./invocation.ts";
import { questionsFor } from "./asking.ts";
import { chooseSession, memoryFor } from "./session-choice.ts";
import { SessionHooks, type EndReason, type StartSource } from "./session-hooks.ts";
import { sayCostOfMode, setUp, type Setup } from "./setup.ts";
import { subagentOptions } from "./subagents.ts";

/** The session that `run` or the prompt talks in, with the models that its configuration chooses. */
export class Conversation {
  readonly dreams: AutoDreams;
  readonly #cli: Invocation;
  readonly #source: "user" | "cli";
  /** A new session is made by its first prompt, so that leaving at once leaves nothing behind. */
  #session: Session | undefined;
  /** What that new session is to be called. */
  #naming: { name?: string | undefined; label?: string | undefined };
  /** Choices made at the prompt, which lie above the flags. */
  #chosen: Layer[] = [];
  #setup: Setup;
  readonly #hooks: SessionHooks;
  readonly #admission: Admission;
  /** How the next new session comes about. */
  #origin: StartSource = "startup";

  private constructor(
    cli: Invocation,
    source: "user" | "cli",
    session: Session | undefined,
    setup: Setup,
  ) {
    this.dreams = new AutoDreams(cli);
    this.#hooks = new SessionHooks(cli);
    this.#admission = new Admission(this, this.#hooks);
    this.#cli = cli;
    this.#source = source;
    this.#session = session;
    this.#naming = session ? {} : { name: cli.flags.session, label: cli.flags.name };
    this.#setup = setup;
  }

  /**
   * Takes the session that the flags name, and only then sets up a provider. A `prompt` that cannot
   * be sent is refused before anything is forked or renamed.
   */
  static async open(
    cli: Invocation,
    source: "user" | "cli",
    prompt?: string,
  ): Promise<Conversation> {
    const { flags } = cli;
    const session = await chooseSession(cli);
    const conversation = new Conversation(cli, source, session, await setUp(cli, session, []));
    if (prompt !== undefined)
      await conversation.#admission.admitEarly(prompt, { turnId: flags["turn-id"] });
    if (!session && flags.to === undefined) sayCostOfMode(cli, conversation.config);
    if (session && flags["fork-session"]) await conversation.fork(flags.name);
    else if (session) {
      if (flags.name !== undefined) await session.rename(flags.name);
      await conversation.#hooks.start(session, conversation.#setup, "resume", undefined);
    }
    return conversation;
  }

  /** Talks in a session that the caller has taken and set up, whatever the flags name. */
  static async around(cli: Invocation, session: Session, setup: Setup, signal: AbortSignal) {
    const conversation = new Conversation(cli, "cli", session, setup);
    await conversation.#hooks.start(
      session,
      setup,
      session.turns > 0 ? "resume" : "startup",
      signal,
    );
    return conversation;
  }

  get session(): Session | undefined {
    return this.#session;
  }

  /** The session's folder, or before there is one, the command's. */
  get cwd(): string {
    return this.#session?.place.cwd ?? this.#cli.path(".");
  }

  get config(): Config {
    return this.#setup.config;
  }

  get setup(): Setup {
    return this.#setup;
  }

  /** What the SessionStart hooks have for the model in every turn. */
  get hookContext(): string | undefined {
    return this.#hooks.context;
  }

  get memory(): Memory {
    return memoryFor(this.#cli, this.#session);
  }

  async send(
    prompt: string,
    options: Pick<
      RunOptions,
      "turnId" | "to" | "by" | "permissionMode" | "signal" | "onProgress" | "onPermission"
    > & {
      takeMessages?: () => Promise<string[]> | string[];
    },
  ): Promise<TurnResult> {
    const setup = this.#setup;
    const { config, model, smallModel, hooks } = setup;
    const { signal, takeMessages: take } = options;
    const added =
      options.by?.kind === "goal"
        ? this.#admission.goalContext()
        : await this.#admission.admit(prompt, options);
    // A part that cannot speak is refused before a session is made for it.
    if (!this.#session && options.to !== undefined)
      this.memory.parts.roster(config.mode).findActive(options.to);
    const session = await this.started(prompt, options.turnId, signal);
    await session.configure(settingsOf(this.#setup));
    const { allow, deny } = config;
    const tools = { workspaceTools: true, allow, deny, shellEnvironment: process.env };
    const work = { taskTools: true, messageTool: true };
    const questions = questionsFor(this.#cli, options.signal);
    const all = { ...options, ...tuningOf(config), ...tools, ...questions, model, smallModel };
    const result = await this.#cli.reverie.run(session, prompt, {
      ...all,
      ...work,
      ...(await subagentOptions(this.#cli, setup, session.place.cwd)),
      hooks,
      context: joined(this.#hooks.context, added),
      takeMessages:
        take && (async () => this.#hooks.screenQueued(await take(), session, setup, signal)),
    });
    if (!result.reused) this.dreams.turnCompleted(session, this.#setup);
    return result;
  }

  /** Prompt hooks see an objective once, and never the prompts of a goal's turns. */
  admitObjective(objective: string, signal: AbortSignal | undefined): Promise<void> {
    return this.#admission.admitObjective(objective, signal);
  }

  /** The session, for work that makes no sense before its first prompt. */
  existing(): Session {
    if (this.#session) return this.#session;
    throw usageError("There is no conversation yet.", "Send a prompt first.");
  }

  /** The session, which is started now if it has not been. `topic` gives the words of its handle. */
  async started(topic: string, turnId?: string, signal?: AbortSignal): Promise<Session> {
    if (this.#session) return this.#session;
    this.#session = await this.#start(topic, turnId);
    if (this.#cli.flags.worktree) this.#cli.out.notice(`It works in ${this.#session.place.cwd}.`);
    await this.#hooks.start(this.#session, this.#setup, this.#origin, signal);
    return this.#session;
  }

  /** Applies `values` from now on. If no model can be set up with them, nothing changes. */
  async choose(values: Partial<Config>): Promise<void> {
    const chosen = [...this.#chosen, { origin: "the prompt", values }];
    this.#setup = await setUp(this.#cli, this.#session, chosen);
    this.#chosen = chosen;
    await this.#session?.configure(settingsOf(this.#setup));
  }

  async rename(label: string): Promise<void> {
    if (this.#session) await this.#session.rename(label);
    else this.#naming = { label };
  }

  /** Carries on in a fork. The fork is taken before the session is let go. */
  async fork(label: string | undefined, signal?: AbortSignal): Promise<void> {
    const original = this.existing();
    const fork = await original.fork({ label });
    this.#session = await this.#cli.reverie.sessions.resume(fork.id);
    await original.close();
    await this.#hooks.end("fork", signal);
    await this.#hooks.start(this.#session, this.#setup, "fork", signal);
    this.#cli.out.notice(`Carrying on in the fork ${fork.handle}, ${quote(fork.label)}.`);
  }

  /** Carries on in another session. If that cannot be taken or set up, this one stays as it is. */
  async switchTo(selector: string, signal?: AbortSignal): Promise<Session> {
    const { sessions } = this.#cli.reverie;
    const [former, id] = [this.#session, await sessions.resolve(selector)];
    if (former?.id === id) return former;
    const session = await sessions.resume(id);
    try {
      this.#setup = await setUp(this.#cli, session, []);
    } catch (error) {
      await session.close();
      throw error;
    }
    // What was chosen at the prompt was for the session before.
    this.#chosen = [];
    this.#session = session;
    await former?.close();
    await this.#hooks.end("resume", signal);
    await this.#hooks.start(session, this.#setup, "resume", signal);
    return session;
  }

  /** Lets go of the session. The next prompt starts a new one. */
  async clear(signal?: AbortSignal): Promise<void> {
    // A permission mode was granted to the session that is ending.
    const chosen = this.#chosen.map(({ origin, values: { permission_mode, ...values } }) => ({
      origin,
      values,
    }));
    this.#setup = await setUp(this.#cli, undefined, chosen);
    this.#chosen = chosen;
    await this.#session?.close();
    this.#session = undefined;
    this.#naming = {};
    this.#origin = "clear";
    await this.#hooks.end("clear", signal);
  }

  /** Lets go of the session first, so that whoever wants it next does not wait for a dream. */
  async end(): Promise<void> {
    await this.#cli.out.flush();
    await this.leave(this.#source === "user" ? "prompt_input_exit" : "other");
    await this.#cli.interruptible((signal) => this.dreams.finish(signal));
  }

  /** Lets go of the session without a dream, as after a failure or a signal. */
  async leave(reason: EndReason = "other"): Promise<void> {
    await this.#session?.close();
    await this.#hooks.end(reason);
  }

  sayHowToResume(): void {
    const handle = this.#session?.summary().handle;
    if (handle) this.#cli.out.notice(`To carry on: reverie --resume ${handle}`);
  }

  #start(topic: string, turnId: string | undefined): Promise<Session> {
    const { config } = this.#setup;
    const { sessions } = this.#cli.reverie;
    const { name, label } = this.#naming;
    const options = {
      source: this.#source,
      mode: config.mode,
      settings: settingsOf(this.#setup),
      topic,
      worktree: this.#cli.flags.worktree,
    };
    if (name !== undefined) return sessions.open(name, options);
    // A script that names its turn but no session finds, on a second try, the session of its first.
    const key = turnId === undefined ? undefined : `${turnId}\n${topic}`;
    return sessions.create({ ...options, label, key });
  }
}

function settingsOf({ config, model: { host } }: Setup): Settings {
  const { provider, model, effort, permission_mode } = config;
  return { provider, model, effort, permission_mode, host: host ?? null };
}
