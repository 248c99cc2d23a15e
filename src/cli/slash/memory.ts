import { parseContent } from "../../memory/note.ts";
import { dreamCommands, showDream } from "../commands/dreams.ts";
import { memoryHistoryCommands } from "../commands/memory-history.ts";
import { memoryReviewCommands } from "../commands/memory-review.ts";
import { memoryCommands } from "../commands/memory.ts";
import { listParts, showFocus } from "../commands/parts.ts";
import type { PromptContext, SlashCommands } from "./command.ts";
import { parseAtPrompt, runAtPrompt, subcommandsOf, wordsOf } from "./shell.ts";

const COMMANDS = [...memoryCommands, ...memoryHistoryCommands, ...memoryReviewCommands];
/** These open a menu or an editor. */
const TAKE_THE_TERMINAL = ["memory history", "memory review", "memory edit"];

export const MEMORY: SlashCommands = {
  "/remember": {
    args: "TEXT",
    summary: "Save a note for this project",
    async run(context, text) {
      const content = parseContent(text);
      const session = await context.conversation.started(content, undefined, context.signal);
      const turnId = session.read().turns({ limit: 1 }).items[0]?.turn_id;
      const note = await context.conversation.memory.add(content, { session: session.id, turnId });
      context.cli.out.notice(`Remembered ${note.id}.`);
    },
  },
  "/memory": {
    args: "[COMMAND]",
    summary: "List the notes; `/help memory` has the rest",
    choices: subcommandsOf(COMMANDS),
    commands: COMMANDS,
    run: runMemory,
  },
  "/memory-history": {
    args: "[FLAGS]",
    summary: "Browse the changes to memory, and revert one",
    commands: COMMANDS.filter(({ name }) => name === "memory history"),
    run: (context, flags) => runMemory(context, `history ${flags}`),
  },
  "/dream": {
    summary: "Look back, and propose what to remember",
    run: ({ cli, conversation: { setup, session }, signal }) =>
      showDream(cli, setup, session, signal),
  },
  "/undo-dream": {
    args: "[DREAM]",
    summary: "Reverse a dream, by default the project's latest",
    commands: dreamCommands.filter(({ name }) => name === "undo-dream"),
    run: (context, argument) =>
      runAtPrompt(context, parseAtPrompt(["undo-dream", ...wordsOf(argument)], dreamCommands)),
  },
  "/parts": {
    summary: "List the parts",
    run: ({ cli, conversation }) => listParts(cli, conversation.memory, conversation.config.mode),
  },
  "/focus": {
    args: "[PART|auto]",
    summary: "Have one part answer the next three turns",
    choices: ["auto"],
    async run({ cli, conversation, signal }, part) {
      const { memory, config, session } = conversation;
      if (!session && (part === "" || part === "auto")) {
        cli.out.notice("No part has the focus yet.");
        return;
      }
      // A part that cannot speak is refused before a session is made for it.
      if (!session) memory.parts.roster(config.mode).findActive(part);
      await showFocus(cli, await conversation.started(part, undefined, signal), part);
    },
  },
};

function runMemory(context: PromptContext, argument: string): Promise<void> {
  const parsed = parseAtPrompt(["memory", ...wordsOf(argument)], COMMANDS);
  const run = () => runAtPrompt(context, parsed);
  return TAKE_THE_TERMINAL.includes(parsed.command.name) ? context.withTerminal(run) : run();
}
