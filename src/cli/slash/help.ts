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
  const isStacked = !entries.every((entry) => fitsOneLine(canvas, entry));
  return [
    ...entries.flatMap((entry) => entryLines(canvas, entry, isStacked)),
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

function fitsOneLine({ width }: Canvas, [usage, summary]: Entry): boolean {
  return usage.length <= WIDEST_USAGE && WIDEST_USAGE + summary.length + 3 <= width;
}

/** The summary goes beside the usage or, if `isStacked`, below it. */
function entryLines(canvas: Canvas, entry: Entry, isStacked = !fitsOneLine(canvas, entry)) {
  const { style, width } = canvas;
  const [usage, summary] = entry;
  if (!isStacked) return [`  ${style.cyan(usage.padEnd(WIDEST_USAGE))} ${summary}`];
  return [`  ${style.cyan(usage)}`, `      ${fit(summary, Math.max(width - 6, 8))}`];
}
