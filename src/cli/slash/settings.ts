import { parseTyped, PROVIDERS } from "../../config/keys.ts";
import { MODES } from "../../memory/parts/modes.ts";
import { PERMISSION_MODES } from "../../sessions/events.ts";
import { usageError } from "../command.ts";
import { permissionCommands } from "../commands/permissions.ts";
import type { Conversation } from "../conversation.ts";
import { sayCostOfMode } from "../setup.ts";
import type { PromptContext, SlashCommands } from "./command.ts";
import { parseAtPrompt, runAtPrompt, subcommandsOf, wordsOf } from "./shell.ts";

const USUAL_EFFORTS = ["low", "medium", "high"];

export const SETTINGS: SlashCommands = {
  "/model": {
    args: "[PROVIDER] NAME",
    summary: "Change the model, here and for new sessions",
    choices: PROVIDERS,
    async run(context, argument) {
      const [first = "", second, extra] = argument.split(/\s+/);
      if (argument === "") {
        show(context, "/model [PROVIDER] NAME", PROVIDERS);
        return;
      }
      if (argument === "demo") return choose(context, { provider: "demo" });
      if (extra !== undefined)
        throw usageError("That is more than a model's name.", "Use `/model [PROVIDER] NAME`.");
      if (second === undefined && PROVIDERS.some((provider) => provider === first)) {
        throw usageError(`Which of ${first}'s models?`, `Use \`/model ${first} NAME\`.`);
      }
      const provider = second === undefined ? context.conversation.config.provider : first;
      if (provider === "demo")
        throw usageError(
          "The demo has no models.",
          "Use `/model openai NAME` or `/model anthropic NAME`.",
        );
      return choose(context, { provider, model: second ?? first });
    },
  },
  "/effort": {
    args: "[LEVEL]",
    summary: "Change the effort, here and for new sessions",
    choices: USUAL_EFFORTS,
    run: (context, effort) =>
      effort === ""
        ? show(context, "/effort LEVEL", context.conversation.setup.model.efforts ?? USUAL_EFFORTS)
        : choose(context, { effort }),
  },
  "/mode": {
    args: "[MODE]",
    summary: "Choose the mode of new sessions",
    choices: MODES,
    run: (context, mode) =>
      mode === "" ? show(context, "/mode MODE", MODES) : choose(context, { mode }),
  },
  "/permissions": {
    args: "[MODE]",
    summary: "List the rules, or change this session's mode",
    choices: [...PERMISSION_MODES, ...subcommandsOf(permissionCommands)],
    commands: permissionCommands,
    async run(context, argument) {
      const words = wordsOf(argument);
      const isAboutRules = subcommandsOf(permissionCommands).includes(words[0] ?? "list");
      if (!isAboutRules) return choose(context, { permission_mode: argument });
      if (argument === "") show(context, "/permissions MODE", PERMISSION_MODES);
      await runAtPrompt(context, parseAtPrompt(["permissions", ...words], permissionCommands));
    },
  },
};

export function describeSettings({ config }: Conversation): string {
  const { provider, model, effort, mode, permission_mode } = config;
  const name = provider === "demo" ? "demo (offline)" : `${provider} ${model ?? ""}`;
  return [name, effort && `effort ${effort}`, `mode ${mode}`, `permissions ${permission_mode}`]
    .filter(Boolean)
    .join(" · ");
}

function show({ cli, conversation }: PromptContext, usage: string, choices: readonly string[]) {
  cli.out.notice(describeSettings(conversation));
  cli.out.notice(`\`${usage}\` changes it: ${choices.join(", ")}.`);
}

/** A permission mode is never remembered: it is granted to one session. */
async function choose(
  { cli, conversation }: PromptContext,
  typed: Record<string, string>,
): Promise<void> {
  const values = parseTyped(typed, "the command");
  const { permission_mode, ...choices } = values;
  await conversation.choose(values);
  if (Object.keys(choices).length > 0)
    await cli.reverie.configuration(conversation.session?.place.cwd).remember(choices);
  cli.out.notice(describeSettings(conversation));
  sayCostOfMode(cli, { ...conversation.config, mode: values.mode ?? "solo" });
}
