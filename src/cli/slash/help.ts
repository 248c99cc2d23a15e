import type { Command } from "../command.ts";
import { fit, type Canvas } from "../render/table.ts";
import type { SlashCommand, SlashCommands } from "./command.ts";

const WIDEST_USAGE = 26;

type Entry = [usage: string, summary: string];

/** Every command, by topic. */
export function overviewLines(canvas: Canvas, topics: Record<string, SlashCommands>): string[] {
  return Object.entries(topics).flatMap(([topic, commands]) => {
    const entries = Object.entries(commands).map(([name, command]) => entryOf(name, command));
    if (entries.length === 0) return [];
    return [canvas.style.bold(topic), ...entries.flatMap((entry) => entryLines(canvas, entry))];
  });
}

/** One command, with its subcommands and flags. */
export function commandLines(canvas: Canvas, name: string, command: SlashCommand): string[] {
  const { choices = [], commands = [] } = command;
  const entries = [entryOf(name, command), ...commands.map(shellEntryOf)];
  const words = choices.filter((word) => !commands.some(({ name }) => name.endsWith(` ${word}`)));
  return [
    ...entries.flatMap((entry) => entryLines(canvas, entry)),
    ...(words.length > 0 ? [canvas.style.dim(`  Takes ${words.join(", ")}.`)] : []),
  ];
}

function entryOf(name: string, { args = "", summary }: SlashCommand): Entry {
  return [`${name} ${args}`.trim(), summary];
}

function shellEntryOf({ name, args, flags = [], summary }: Command): Entry {
  const usage = [`/${name}`, args, ...flags.map((flag) => `[--${flag}]`)];
  return [usage.filter(Boolean).join(" "), summary.replace("; - reads standard input", "")];
}

/** A summary that does not fit beside its usage goes below it. */
function entryLines({ style, width }: Canvas, [usage, summary]: Entry): string[] {
  if (usage.length <= WIDEST_USAGE && WIDEST_USAGE + summary.length + 3 <= width)
    return [`  ${style.cyan(usage.padEnd(WIDEST_USAGE))} ${summary}`];
  const indent = Math.max(4, Math.min(WIDEST_USAGE + 3, width - summary.length));
  return [`  ${style.cyan(usage)}`, " ".repeat(indent) + fit(summary, Math.max(width - 4, 8))];
}
