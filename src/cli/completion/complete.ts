/** Answers a shell that asks what the last word of a command line could become. */

import { oneLine } from "../../base/text.ts";
import { dashed } from "../arguments.ts";
import type { Command } from "../command.ts";
import { FLAGS, type Flag } from "../flags.ts";
import { commandsBelow, flagsOf } from "../manual.ts";
import { argumentValues, flagValues, type Line, type Offer } from "./values.ts";

/** Whatever a shell would treat specially is not offered, so that nothing needs quoting. */
const PLAIN_WORD = /^[\p{L}\p{N}\p{M}_.=-]+$/u;
const LONGEST_SUMMARY = 80;

/**
 * The first line is `files`, `folders` or `words`. Words follow, one a line, each with a tab and a
 * summary if it has one. Each replaces what follows the last `=` of the word being typed.
 */
export async function complete(
  typed: string[],
  commands: readonly [Command, ...Command[]],
  sessions: Line["sessions"],
): Promise<string[]> {
  const words = rejoined(typed);
  const current = words.pop() ?? "";
  const offer = await offerFor(words, current, commands, sessions);
  if (typeof offer === "string") return [offer];
  const start = current.slice(current.lastIndexOf("=") + 1);
  const matches = offer
    .filter(({ word }) => word.startsWith(start) && PLAIN_WORD.test(word))
    .map(({ word, summary = "" }) => `${word}\t${oneLine(summary, LONGEST_SUMMARY)}`.trimEnd());
  return ["words", ...matches];
}

async function offerFor(
  before: string[],
  current: string,
  commands: readonly [Command, ...Command[]],
  sessions: Line["sessions"],
): Promise<Offer> {
  const { positional, awaiting, folder, isLiteral } = read(before, commands);
  const isHelp = positional[0] === "help";
  if (isHelp) positional.shift();
  const named = (count: number) =>
    commands.find(({ name }) => name === positional.slice(0, count).join(" "));
  const command = named(2) ?? named(1) ?? commands[0];
  const args = positional.slice(command.name.split(" ").filter(Boolean).length);
  const line = { command, args, folder, sessions };

  if (current.startsWith("-") && !isLiteral) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/.exec(current) ?? [];
    if (name !== undefined) return flagValues(flagNamed(name), value, line);
    return Object.entries(flagsOf(command)).map(([flag, { describe }]) => ({
      word: dashed(flag),
      summary: describe,
    }));
  }
  if (awaiting) return flagValues(awaiting, current, line);
  const values = isHelp ? [] : await argumentValues(line);
  const below = args.length > 0 || isLiteral ? [] : commandsBelow(command, commands);
  if (below.length === 0) return values;
  return [
    ...below.map(({ name, summary }) => ({ word: name.split(" ").at(-1) ?? "", summary })),
    ...(typeof values === "string" ? [] : values),
  ];
}

/** Unlike the real parser, it takes a line that is unfinished or wrong. */
function read(words: string[], commands: readonly Command[]) {
  const positional: string[] = [];
  let awaiting: string | undefined;
  let folder: string | undefined;
  let isLiteral = false;
  for (const word of words) {
    const flag = awaiting;
    awaiting = undefined;
    if (isLiteral) positional.push(word);
    else if (word === "--") isLiteral = true;
    else if (/^-./.test(word)) {
      const name = flagNamed(word);
      if (name && (FLAGS as Record<string, Flag>)[name]?.type === "string") awaiting = name;
    } else if (flag === "C") folder = word;
    else if (!flag || (flag === "resume" && commands.some(({ name }) => name === word)))
      positional.push(word);
  }
  return { positional, awaiting, folder, isLiteral };
}

function flagNamed(word: string): string | undefined {
  const isMeant = ([name, { alias = name }]: [string, Flag]) =>
    dashed(name) === word || dashed(alias) === word;
  return Object.entries<Flag>(FLAGS).find(isMeant)?.[0];
}

/** Bash makes a word of each `=`. */
function rejoined(words: string[]): string[] {
  const joined: string[] = [];
  for (const [position, word] of words.entries()) {
    const continues = word === "=" || words[position - 1] === "=";
    joined.push(continues ? (joined.pop() ?? "") + word : word);
  }
  return joined;
}
