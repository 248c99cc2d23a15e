import yargs from "yargs/yargs";
import type { Command } from "./command.ts";
import { COMMAND_FLAGS, COMMON_FLAGS, CONVERSATION_FLAGS } from "./flags.ts";

interface UsageConfigurable {
  usageConfiguration(options: { "hide-types": boolean }): void;
}

/** The help of `command`, which lists the commands below it. */
export async function helpFor(
  command: Command,
  commands: readonly Command[],
  width: number,
): Promise<string> {
  const usageOf = ({ name, args }: Command) => [name, args].filter(Boolean).join(" ");
  const own = Object.fromEntries((command.flags ?? []).map((name) => [name, COMMAND_FLAGS[name]]));
  const help = yargs([])
    .scriptName("reverie")
    .detectLocale(false)
    .help(false)
    .version(false)
    .wrap(Number.isFinite(width) ? Math.min(width, 100) : 80)
    .usage(`Usage: reverie ${usageOf(command)}\n\n${command.summary}`)
    .options({ ...own, ...(command.converses && CONVERSATION_FLAGS), ...COMMON_FLAGS })
    .epilogue(
      ["Examples:", ...command.examples.map((example) => `  reverie ${example}`)].join("\n"),
    );

  // Yargs has had this since 17.7, but its type declarations have not.
  (help as unknown as UsageConfigurable).usageConfiguration({ "hide-types": true });

  for (const other of commands) {
    const parent = other.name.split(" ").slice(0, -1).join(" ");
    if (other !== command && parent === command.name) help.command(usageOf(other), other.summary);
  }
  return `${await help.getHelp()}\n`;
}
