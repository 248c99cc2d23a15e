import { nearest } from "../../base/nearest.ts";
import { oneLine, plural, quote } from "../../base/text.ts";
import { parseTyped, PROVIDERS } from "../../config/keys.ts";
import { parseContent } from "../../memory/note.ts";
import { usageError } from "../command.ts";
import { showCompact } from "../commands/compact.ts";
import { showDream, showUndo } from "../commands/dreams.ts";
import { listRevisions } from "../commands/memory-history.ts";
import { listNotes } from "../commands/memory.ts";
import { listParts, showFocus } from "../commands/parts.ts";
import { showRedo, showRewind } from "../commands/rewind.ts";
import type { Conversation } from "../conversation.ts";
import { table } from "../render/table.ts";
import { sayCostOfMode } from "../setup.ts";
import type { PromptContext, SlashCommands } from "./command.ts";
import { REPORTS } from "./reports.ts";

const COMMANDS: SlashCommands = {
  "/help": {
    summary: "List these commands",
    run({ cli: { out } }) {
      const rows = Object.entries(COMMANDS).map(([name, { args = "", summary }]) => [
        `${name} ${args}`,
        summary,
      ]);
      out.write(`${table(out, ["COMMAND", "WHAT IT DOES"], rows).join("\n")}\n`);
    },
  },
  "/session": {
    summary: "Show this session",
    run({ cli, conversation }) {
      const session = conversation.session?.summary();
      cli.out.notice(
        session
          ? `${session.handle} (${session.id}), ${quote(session.label)}, ${plural(session.turns, "turn")}, in ${session.cwd}`
          : "The session starts with your first prompt.",
      );
      cli.out.notice(describeSettings(conversation));
    },
  },
  "/rename": {
    args: "LABEL",
    summary: "Label this session",
    async run({ cli, conversation }, label) {
      await conversation.rename(label);
      cli.out.notice(`The label is now ${quote(label)}.`);
    },
  },
  "/fork": {
    args: "[LABEL]",
    summary: "Carry on in a fork of this session",
    run: ({ conversation }, label) => conversation.fork(label || undefined),
  },
  "/clear": {
    summary: "Start a new session; this one can be resumed",
    async run({ conversation }) {
      conversation.sayHowToResume();
      await conversation.clear();
    },
  },
  "/rewind": {
    args: "[NODE]",
    summary: "Take the conversation and files back to before a turn, by default the last",
    async run({ cli, conversation, suggest }, node) {
      const { prompt } = await showRewind(cli, conversation.existing(), {
        node: node || undefined,
      });
      suggest(prompt ?? "");
    },
  },
  "/redo": {
    summary: "Take back the last rewind",
    run: ({ cli, conversation }) => showRedo(cli, conversation.existing(), {}),
  },
  "/compact": {
    args: "[INSTRUCTIONS]",
    summary: "Shorten what the model sees to a summary and the latest messages",
    run: ({ cli, conversation, signal }, instructions) =>
      showCompact(cli, conversation.setup, conversation.existing(), { instructions, signal }),
  },
  "/model": {
    args: "[PROVIDER] NAME",
    summary: "Change the model, here and for new sessions",
    run(context, argument) {
      const [first = "", second] = argument.split(/\s+/);
      if (argument === "") return choose(context, {});
      if (argument === "demo") return choose(context, { provider: "demo" });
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
    args: "LEVEL",
    summary: "Change the effort, here and for new sessions",
    run: (context, effort) => choose(context, effort === "" ? {} : { effort }),
  },
  "/mode": {
    args: "MODE",
    summary: "Choose the mode of new sessions",
    run: (context, mode) => choose(context, mode === "" ? {} : { mode }),
  },
  "/permissions": {
    args: "MODE",
    summary: "Change this session's permission mode",
    run: (context, mode) => choose(context, mode === "" ? {} : { permission_mode: mode }),
  },
  "/remember": {
    args: "TEXT",
    summary: "Save a note for this project",
    async run(context, text) {
      const content = parseContent(text);
      const session = await context.conversation.started(content);
      const turnId = session.read().turns({ limit: 1 }).items[0]?.turn_id;
      const note = await context.conversation.memory.add(content, { session: session.id, turnId });
      context.cli.out.notice(`Remembered ${note.id}.`);
    },
  },
  "/memory": {
    summary: "List the notes",
    run: (context) => listNotes(context.cli, context.conversation.memory),
  },
  "/memory-history": {
    summary: "List the changes to memory",
    run: (context) => listRevisions(context.cli, context.conversation.memory),
  },
  "/parts": {
    summary: "List the parts",
    run: ({ cli, conversation }) => listParts(cli, conversation.memory, conversation.config.mode),
  },
  "/focus": {
    args: "[PART|auto]",
    summary: "Have one part answer the next three turns",
    async run({ cli, conversation }, part) {
      const { memory, config, session } = conversation;
      if (!session && (part === "" || part === "auto")) {
        cli.out.notice("No part has the focus yet.");
        return;
      }
      // A part that cannot speak is refused before a session is made for it.
      if (!session) memory.parts.roster(config.mode).findActive(part);
      await showFocus(cli, await conversation.started(part), part);
    },
  },
  "/dream": {
    summary: "Look back over this session, and propose what to remember",
    run: ({ cli, conversation: { setup, session }, signal }) =>
      showDream(cli, setup, session, signal),
  },
  "/undo-dream": {
    args: "[DREAM]",
    summary: "Reverse a dream, by default the project's latest",
    run: ({ cli, conversation: { memory, config } }, dream) =>
      showUndo(cli, memory, { dream: dream || undefined, maxParts: config.max_parts }),
  },
  ...REPORTS,
  "/quit": { summary: "Leave, as Ctrl+D does", run: ({ leave }) => leave() },
};

/** What people type out of habit from other programs. */
const SYNONYMS = new Map([
  ["exit", "/quit"],
  ["quit", "/quit"],
  ["/exit", "/quit"],
  ["/new", "/clear"],
]);

const SLASH_COMMAND_NAMES = Object.keys(COMMANDS);

/** The whole lines that `typed` could become, each with what it does. */
export function completionsOf(typed: string): { line: string; summary: string }[] {
  const all = Object.entries(COMMANDS).flatMap(([name, { summary, choices = [] }]) =>
    typed.startsWith(`${name} `)
      ? choices.map((word) => ({ line: `${name} ${word}`, summary: "" }))
      : [{ line: name, summary }],
  );
  return typed.startsWith("/") ? all.filter(({ line }) => line.startsWith(typed)) : [];
}

/** Runs `line` if it is a slash command, and says whether it was. A path such as /etc/hosts is not. */
export async function runSlashCommand(context: PromptContext, line: string): Promise<boolean> {
  const [, name, argument = ""] =
    /^(\/[\w-]*)(?:\s+([^]*))?$/.exec(SYNONYMS.get(line.trim()) ?? line.trim()) ?? [];
  if (name === undefined) return false;
  const command = COMMANDS[name];
  if (!command) {
    const { word } = nearest(name, SLASH_COMMAND_NAMES);
    throw usageError(
      `There is no command ${oneLine(name, 40)}.`,
      `Did you mean ${word}? /help lists them.`,
    );
  }
  await command.run(context, argument);
  return true;
}

export function describeSettings({ config }: Conversation): string {
  const { provider, model, effort, mode, permission_mode } = config;
  const name = provider === "demo" ? "demo (offline)" : `${provider} ${model ?? ""}`;
  return [name, effort && `effort ${effort}`, `mode ${mode}`, `permissions ${permission_mode}`]
    .filter(Boolean)
    .join(" · ");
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
