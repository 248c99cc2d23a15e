/** Keeps a slip of the fingers from being sent to a model, and paid for, as a prompt. */

import { nearest } from "../base/nearest.ts";
import { quote } from "../base/text.ts";
import { usageError, type Command } from "./command.ts";

/** Command names that are set aside, so that no script comes to rely on them as prompts. */
export const RESERVED_WORDS = `completion doctor gc goal loop mcp purge schedule
   search serve status sync tasks`.split(/\s+/);

export function refuseMistypedCommand([word]: string[], commands: readonly Command[]): void {
  if (word === undefined || /\s/.test(word)) return;
  const toSend = `To send it as a prompt, use \`reverie run ${word.slice(0, 40)}\`.`;

  const meanings = new Map<string, string | undefined>([
    ...RESERVED_WORDS.map((name) => [name, undefined] as const),
    ...["exit", "quit"].map((name) => [name, undefined] as const),
    ["ls", "sessions"],
    ...["help", "version", "resume", "continue"].map((name) => [name, `--${name}`] as const),
    ...commands
      .toReversed()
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
