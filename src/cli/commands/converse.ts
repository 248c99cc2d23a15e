import { parsePrompt, parseTurnId } from "../../sessions/validation.ts";
import { usageError, type Command } from "../command.ts";
import { textOrStdin } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { chooseSession } from "../session-choice.ts";

export const promptCommand: Command = {
  name: "",
  args: "[prompt]",
  summary: "Talk to a model, with every conversation and memory under version control.",
  converses: true,
  examples: [
    '"Why is the build slow?"',
    "--continue",
    "--provider openai --model gpt-5 -s api-migration",
  ],
  async run(cli, prompt?: string) {
    if (cli.isInteractive && prompt !== "-") {
      await (await import("../prompt/interactive.ts")).converse(cli, prompt);
    } else if (prompt !== undefined) await runOnce(cli, [prompt]);
    else {
      // A refusal to resume says more than the lack of a terminal does.
      await chooseSession(cli);
      throw usageError(
        "There is no terminal to hold a conversation in.",
        "Use `reverie run PROMPT`, or `reverie run -` to read standard input.",
      );
    }
  },
};

export const runCommand: Command = {
  name: "run",
  args: "<prompt...>",
  summary: "Send one prompt and print the answer; - reads standard input",
  flags: ["turn-id", "to", "stream"],
  converses: true,
  examples: [
    'run "Name three uses of git bisect"',
    '--mode ifs run "Is this migration safe?" --to Guardian',
    '--continue run "Review this" - < change.diff',
    '-s nightly run "Sum up" --turn-id 2027-01-31 --json',
  ],
  run: (cli, ...words) => runOnce(cli, words),
};

async function runOnce(cli: Invocation, words: string[]): Promise<void> {
  const { out, flags } = cli;
  if (flags.stream && out.isJson) {
    throw usageError("--json prints one value, and --stream prints many.", "Use one of them.");
  }
  const prompt = await textOrStdin(words);
  // Checked first, so that bad input is refused whatever else is wrong.
  parsePrompt(prompt);
  const turnId = flags["turn-id"] === undefined ? undefined : parseTurnId(flags["turn-id"]);

  const { Conversation } = await import("../conversation.ts");
  const { showAnswer } = await import("../render/answer.ts");
  const conversation = await Conversation.open(cli, "cli", prompt);
  const options = { turnId, to: flags.to };
  const isNew = !conversation.session;
  const turn = cli.interruptible(async (signal) => {
    try {
      if (flags.stream) {
        const result = await conversation.send(prompt, {
          ...options,
          signal,
          onProgress: (event) => out.jsonLine(event),
        });
        out.jsonLine({ type: "result", ...result });
      } else {
        const result = await showAnswer(
          out,
          (onProgress) => conversation.send(prompt, { ...options, signal, onProgress }),
          signal,
        );
        out.result(result, () => []);
      }
    } finally {
      if (isNew && !out.isJson) conversation.sayHowToResume();
    }
  });
  await turn.catch(async (error: unknown) => {
    // The turn's own failure is the one to report.
    await conversation.leave().catch(() => undefined);
    throw error;
  });
  await conversation.end();
}
