/** The first start: a provider is chosen, tried and saved. Keys stay in the environment. */

import { input, select } from "@inquirer/prompts";
import { connectModel } from "../../agent/providers/remote.ts";
import { ReverieError } from "../../base/errors.ts";
import { parseTyped } from "../../config/keys.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { edited, menuOutput } from "./dumb-terminal.ts";

const CHECK_MS = 60_000;
const PROVIDERS = [
  { value: "demo", name: "Demo", description: "Offline and free, with no real model." },
  {
    value: "openai",
    name: "An OpenAI-compatible server",
    description: "OpenAI, Ollama, llama.cpp, vLLM, OpenRouter. Uses OPENAI_API_KEY, if it is set.",
  },
  { value: "anthropic", name: "Anthropic", description: "Uses ANTHROPIC_API_KEY." },
] as const;

interface Choice {
  provider: (typeof PROVIDERS)[number]["value"];
  base_url?: string;
  model?: string;
}

/** Asks until a choice works. Leaving the menu throws `INTERRUPTED`, and saves nothing. */
export async function chooseProvider(cli: Invocation): Promise<void> {
  const { out } = cli;
  out.write(`${out.style.bold("Welcome to reverie.")}\n\n`);
  let choice: Choice | undefined;
  do choice = await ask(choice).catch(explainLeaving);
  while (!(await works(cli, choice)));

  const configuration = cli.reverie.configuration();
  // The provider comes first, since setting it retires the keys that were for another.
  for (const key of ["provider", "base_url", "model"] as const)
    if (choice[key] !== undefined) await configuration.set(key, choice[key]);
  out.notice(`Saved in ${configuration.userFile}. /model changes it.`);
}

/** What was answered `before` is offered again, so that a slip costs little typing. */
async function ask(before: Choice | undefined): Promise<Choice> {
  const message = "Which model do you want to talk to?";
  const provider = await select(
    {
      message,
      choices: PROVIDERS,
      default: before?.provider ?? "demo",
    },
    { output: menuOutput() },
  );
  if (provider === "demo") return { provider };
  const earlier = before?.provider === provider ? before : undefined;
  const choice: Choice = { provider };
  if (provider === "openai" && !process.env.OPENAI_BASE_URL) {
    choice.base_url = await askFor(
      "base_url",
      "Server URL",
      earlier?.base_url ?? "https://api.openai.com/v1",
    );
  }
  return { ...choice, model: await askFor("model", "Model name", earlier?.model) };
}

async function askFor(key: "base_url" | "model", message: string, fallback: string | undefined) {
  const validate = (line: string) => {
    const text = edited(line);
    if (text.trim().startsWith("sk-") || (key === "base_url" && /[@?]/.test(text)))
      return "This is saved in a file, so keep keys and logins in the environment.";
    try {
      parseTyped({ [key]: text.trim() }, "the answer");
      return true;
    } catch (error) {
      return asReverieError(error).hint;
    }
  };
  // Something that looks like a key is not shown, even while it is being typed.
  const transformer = (line: string) =>
    edited(line).trim().startsWith("sk-") ? "(hidden)" : edited(line);
  return edited(
    await input(
      { message, validate, transformer, ...(fallback && { default: fallback }) },
      { output: menuOutput() },
    ),
  ).trim();
}

/** Sends one small request, and says what is wrong if it fails. */
async function works(
  cli: Invocation,
  { provider, base_url, model = "" }: Choice,
): Promise<boolean> {
  if (provider === "demo") return true;
  const variable = (name: string) => process.env[`${provider.toUpperCase()}_${name}`] || undefined;
  const [baseUrl, apiKey] = [base_url ?? variable("BASE_URL"), variable("API_KEY")];
  cli.out.notice("Checking with one small request…");
  const timeout = AbortSignal.timeout(CHECK_MS);
  try {
    const candidate = await connectModel({ provider, model, baseUrl, apiKey, maxRetries: 0 });
    const answer = candidate.stream({
      instructions: "Answer in one word.",
      messages: [{ role: "user", content: [{ type: "text", text: "Say OK." }] }],
      signal: timeout,
    });
    for await (const { type } of answer) if (type === "finish") return true;
    cli.out.notice("The answer was cut off.");
  } catch (error) {
    if (timeout.aborted) cli.out.notice("No answer came within a minute.");
    else cli.out.error(asReverieError(error));
  }
  return false;
}

function explainLeaving(cause: unknown): never {
  if ((cause as Error).name !== "ExitPromptError") throw cause;
  throw new ReverieError("INTERRUPTED", "No model was chosen.", {
    hint: "Nothing was saved.",
    cause,
  });
}
