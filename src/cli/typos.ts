/** Says what a slip of the fingers may have meant. */

import { nearest } from "../base/nearest.ts";
import { quote } from "../base/text.ts";
import { usageError, type Command } from "./command.ts";

/** Command names that are set aside, so that no script comes to rely on them as prompts. */
export const RESERVED_WORDS = `status`.split(/\s+/);

/** What other programs call a command, and what it may be called here. */
const SYNONYMS = new Map([
  ...["rm", "delete", "remove"].map((word) => [word, ["remove", "forget", "unset"]] as const),
  ...["view", "cat", "get"].map((word) => [word, ["show"]] as const),
  ["log", ["history"]],
  ["mv", ["rename"]],
] as [string, readonly string[]][]);

/** The one of `known` that `typed` is a slip for, or the start of. */
export function likeliest(typed: string, known: string[]): string | undefined {
  if (typed.length < 2) return undefined;
  const { word, edits } = nearest(typed.toLowerCase(), known);
  const started = known.find((name) => typed.length > 2 && name.startsWith(typed));
  return edits <= 1 && word.length > 1
    ? word
    : (started ?? (edits <= 2 && typed.length > 3 ? word : undefined));
}

/** Throws if `command` has commands below it, of which `word` is none. */
export function refuseUnknownBelow(command: Command, word: string, commands: Command[]): void {
  const prefix = command.name === "" ? "" : `${command.name} `;
  const below = commands
    .filter(({ name }) => name !== "" && name.startsWith(prefix))
    .map(({ name }) => name.slice(prefix.length))
    .filter((name) => !name.includes(" "));
  if (below.length === 0) return;

  const title = `reverie ${command.name}`.trim();
  const meant = SYNONYMS.get(word)?.find((name) => below.includes(name)) ?? likeliest(word, below);
  const isListing = prefix !== "" && ["list", "ls"].includes(word) && !below.includes("list");
  const suggestion = isListing ? title : meant && `${title} ${meant}`;
  throw usageError(
    `\`${title}\` has no command ${quote(word)}.`,
    suggestion ? `Did you mean \`${suggestion}\`?` : `\`${title} --help\` lists them.`,
  );
}

/** Keeps a mistyped command from being sent to a model, and paid for, as a prompt. */
export function refuseMistypedCommand([word]: string[], commands: readonly Command[]): void {
  if (word === undefined || /\s/.test(word)) return;
  const toSend = `To send it as a prompt, use \`reverie run ${word.slice(0, 40)}\`.`;

  const meanings = new Map<string, string | undefined>([
    ...RESERVED_WORDS.map((name) => [name, undefined] as const),
    ...["exit", "quit"].map((name) => [name, undefined] as const),
    ["ls", "sessions"],
    ...["help", "version", "resume", "continue"].map((name) => [name, `--${name}`] as const),
    ...commands
      // These are everyday words, so they count only as spelt: "one" is no slip for "done".
      .filter(({ name }) => !name.startsWith("tasks ") || name === `tasks ${word}`)
      .toReversed()
      // The last meaning of a word stands: `restore` rather than `sessions restore`.
      .sort((a, b) => Number(b.name.includes(" ")) - Number(a.name.includes(" ")))
      .flatMap(({ name }) => (name === "" ? [] : [[name.split(" ").at(-1) ?? "", name] as const])),
  ]);
  const known = [...meanings.keys()];
  const typed = word.toLowerCase();
  const closest = nearest(typed, known);
  const isClose =
    closest.edits <= (closest.word.length >= 6 ? 2 : closest.word.length >= 3 ? 1 : 0);
  const meant = isClose
    ? closest.word
    : known.find((name) => typed.length >= 3 && name.startsWith(typed));
  if (meant === undefined) return;

  const command = meanings.get(meant);
  throw command === undefined
    ? usageError(`This version has no command ${quote(word)}.`, toSend)
    : usageError(
        `There is no command ${quote(word)}.`,
        `Did you mean \`reverie ${command}\`? ${toSend}`,
      );
}
