import yargs from "yargs/yargs";
import type { Command } from "./command.ts";
import { commandsBelow, flagsOf, usageOf } from "./manual.ts";

interface UsageConfigurable {
  usageConfiguration(options: { "hide-types": boolean }): void;
}

/** The help of `command`, which lists the commands below it. */
export async function helpFor(
  command: Command,
  commands: readonly Command[],
  width: number,
): Promise<string> {
  const help = yargs([])
    .scriptName("reverie")
    .detectLocale(false)
    .help(false)
    .version(false)
    .wrap(Number.isFinite(width) ? Math.min(width, 100) : 80)
    .usage(`Usage: reverie ${usageOf(command)}\n\n${command.summary}`)
    .options(flagsOf(command))
    .epilogue(
      ["Examples:", ...command.examples.map((example) => `  reverie ${example}`)].join("\n"),
    );

  // Yargs has had this since 17.7, but its type declarations have not.
  (help as unknown as UsageConfigurable).usageConfiguration({ "hide-types": true });

  for (const below of commandsBelow(command, commands)) help.command(usageOf(below), below.summary);
  return `${await help.getHelp()}\n`;
}
