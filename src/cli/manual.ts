/** The command definitions as plain data. `--help --json` prints it, and man pages are made of it. */

import type { Command } from "./command.ts";
import { dashed } from "./arguments.ts";
import { COMMAND_FLAGS, COMMON_FLAGS, CONVERSATION_FLAGS, type Flag } from "./flags.ts";

export interface Manual {
  name: string;
  usage: string;
  summary: string;
  options: {
    flags: string[];
    takes_value: boolean;
    choices: readonly string[] | undefined;
    summary: string;
  }[];
  examples: string[];
  commands: Manual[];
}

export function manualOf(command: Command, commands: readonly Command[]): Manual {
  return {
    name: command.name,
    usage: `reverie ${usageOf(command)}`,
    summary: command.summary,
    options: Object.entries(flagsOf(command)).map(([name, { alias, type, choices, describe }]) => ({
      flags: [...(alias ? [alias] : []), name].map(dashed),
      takes_value: type === "string",
      choices,
      summary: describe,
    })),
    examples: command.examples.map((example) => `reverie ${example}`.trim()),
    commands: commandsBelow(command, commands).map((below) => manualOf(below, commands)),
  };
}

export function usageOf({ name, args }: Command): string {
  return [name, args].filter(Boolean).join(" ");
}

/** The flags that mean something to `command`, its own first. */
export function flagsOf({ flags = [], converses }: Command): Record<string, Flag> {
  const own = Object.fromEntries(flags.map((name) => [name, COMMAND_FLAGS[name]]));
  return { ...own, ...(converses && CONVERSATION_FLAGS), ...COMMON_FLAGS };
}

export function commandsBelow(command: Command, commands: readonly Command[]): Command[] {
  return commands.filter(
    (other) => other !== command && other.name.split(" ").slice(0, -1).join(" ") === command.name,
  );
}
