import type { Model } from "../agent/model.ts";
import { demoModel } from "../agent/providers/demo.ts";
import type { TurnResult } from "../agent/result.ts";
import type { RunOptions } from "../agent/run-turn.ts";
import { checkPromptFits } from "../agent/window.ts";
import { quote } from "../base/text.ts";
import { PROVIDERS, type Config } from "../config/keys.ts";
import { resolveLayers, type Layer } from "../config/layers.ts";
import type { Settings } from "../sessions/events.ts";
import type { Session } from "../sessions/session.ts";
import { parsePrompt } from "../sessions/validation.ts";
import type { Invocation } from "./invocation.ts";
import { chooseSession } from "./session-choice.ts";

interface Setup {
  config: Config;
  model: Model;
  smallModel: Model | undefined;
}

/** The session that `run` or the prompt talks in, with the models that its configuration chooses. */
export class Conversation {
  readonly #cli: Invocation;
  readonly #source: "user" | "cli";
  /** A new session is made by its first prompt, so that leaving at once leaves nothing behind. */
  #session: Session | undefined;
  /** What that new session is to be called. */
  #naming: { name?: string | undefined; label?: string | undefined };
  /** Choices made at the prompt, which lie above the flags. */
  #chosen: Layer[] = [];
  #setup: Setup;

  private constructor(
    cli: Invocation,
    source: "user" | "cli",
    session: Session | undefined,
    setup: Setup,
  ) {
    this.#cli = cli;
    this.#source = source;
    this.#session = session;
    this.#naming = session ? {} : { name: cli.flags.session, label: cli.flags.name };
    this.#setup = setup;
  }

  /** Takes the session that the flags name, and only then sets up a provider. */
  static async open(cli: Invocation, source: "user" | "cli"): Promise<Conversation> {
    const { overrides, flags } = cli;
    const session = await chooseSession(cli);
    const conversation = new Conversation(
      cli,
      source,
      session,
      await setUp(cli, session, overrides),
    );
    if (session && flags["fork-session"]) await conversation.fork(flags.name);
    else if (session && flags.name !== undefined) await session.rename(flags.name);
    return conversation;
  }

  get session(): Session | undefined {
    return this.#session;
  }

  get config(): Config {
    return this.#setup.config;
  }

  async send(
    prompt: string,
    options: Pick<RunOptions, "turnId" | "signal" | "onProgress">,
  ): Promise<TurnResult> {
    const { config, model, smallModel } = this.#setup;
    checkPromptFits({ role: "user", content: parsePrompt(prompt) }, config.context_window);
    const session = (this.#session ??= await this.#start(prompt));
    await session.configure(settingsOf(config));
    return this.#cli.reverie.run(session, prompt, {
      ...options,
      model,
      smallModel,
      contextWindow: config.context_window,
    });
  }

  /** Applies `values` from now on. If no model can be set up with them, nothing changes. */
  async choose(values: Partial<Config>): Promise<void> {
    const chosen = [...this.#chosen, { origin: "the prompt", values }];
    this.#setup = await setUp(this.#cli, this.#session, [...this.#cli.overrides, ...chosen]);
    this.#chosen = chosen;
    await this.#session?.configure(settingsOf(this.#setup.config));
  }

  async rename(label: string): Promise<void> {
    if (this.#session) await this.#session.rename(label);
    else this.#naming = { label };
  }

  /** Carries on in a fork. The fork is taken before the session is let go. */
  async fork(label: string | undefined): Promise<void> {
    const original = this.#session;
    if (!original) return;
    const fork = await original.fork({ label });
    this.#session = await this.#cli.reverie.sessions.resume(fork.id);
    await original.close();
    this.#cli.out.notice(`Carrying on in the fork ${fork.handle}, ${quote(fork.label)}.`);
  }

  /** Lets go of the session. The next prompt starts a new one. */
  async clear(): Promise<void> {
    this.#setup = await setUp(this.#cli, undefined, [...this.#cli.overrides, ...this.#chosen]);
    await this.#session?.close();
    this.#session = undefined;
    this.#naming = {};
  }

  sayHowToResume(): void {
    const handle = this.#session?.summary().handle;
    if (handle) this.#cli.out.notice(`To carry on: reverie --resume ${handle}`);
  }

  #start(topic: string): Promise<Session> {
    const { config } = this.#setup;
    const { sessions } = this.#cli.reverie;
    const { name, label } = this.#naming;
    const options = {
      source: this.#source,
      mode: config.mode,
      settings: settingsOf(config),
      topic,
    };
    return name === undefined
      ? sessions.create({ ...options, label })
      : sessions.open(name, options);
  }
}

async function setUp(
  cli: Invocation,
  session: Session | undefined,
  above: Layer[],
): Promise<Setup> {
  const stored = cli.reverie.configuration(session?.place.cwd).layers();
  const { values: config } = resolveLayers([
    ...stored,
    ...(session ? [layerOf(session)] : []),
    ...above,
  ]);
  if (session && config.mode !== session.mode) {
    cli.out.warn({
      message: `This session keeps its mode, ${session.mode}; ${config.mode} is ignored.`,
    });
    config.mode = session.mode;
  }
  if (config.mode !== "solo") {
    cli.out.warn({
      message: `This version records the mode ${config.mode}, but answers as in solo.`,
    });
  }

  const { provider, model, small_model: small } = config;
  if (provider === "demo") return { config, model: demoModel, smallModel: undefined };
  const { connectModel } = await import("../agent/providers/remote.ts");
  const variable = (name: string) => process.env[`${provider.toUpperCase()}_${name}`] || undefined;
  const endpoint = {
    provider,
    baseUrl: config.base_url ?? variable("BASE_URL"),
    apiKey: variable("API_KEY"),
  };
  return {
    config,
    model: await connectModel({ ...endpoint, model: model ?? "" }),
    smallModel:
      small === null ? undefined : await connectModel({ ...endpoint, model: small, maxRetries: 0 }),
  };
}

/** A session keeps its own values. Where it has none, as after an import, configuration decides. */
function layerOf({ mode, settings }: Session): Layer {
  const { provider, model, effort, permission_mode } = settings;
  const isOurs = PROVIDERS.some((known) => known === provider);
  const own = isOurs ? { provider: provider as Config["provider"], model, effort } : {};
  return {
    origin: "the session",
    values: { ...own, mode, ...(permission_mode && { permission_mode }) },
  };
}

function settingsOf({ provider, model, effort, permission_mode }: Config): Settings {
  return { provider, model, effort, permission_mode };
}
