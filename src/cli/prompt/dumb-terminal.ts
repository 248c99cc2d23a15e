/** A dumb terminal knows backspace, carriage return and line feed, and no control sequence. */

import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";

export function isDumbTerminal(): boolean {
  return process.env.TERM === "dumb";
}

/** Writes `sequence` to a terminal that can act on it. */
export function control(sequence: string): void {
  if (!isDumbTerminal()) process.stdout.write(sequence);
}

/** Readline does no editing on a dumb terminal, and leaves each Backspace in its line. */
export function edited(line: string): string {
  const kept: string[] = [];
  for (const character of line) {
    if (character === "\u007f" || character === "\b") kept.pop();
    else if (character >= " ") kept.push(character);
  }
  return kept.join("");
}

/** Where one menu is drawn. A dumb terminal cannot erase it, so there each change prints it anew. */
export function menuOutput(): NodeJS.WritableStream {
  if (!isDumbTerminal()) return process.stdout;
  let shown = "";
  const output = new Writable({
    write(chunk: Buffer, _, done) {
      const text = stripVTControlCharacters(chunk.toString()).trim();
      if (text !== "" && text !== shown) process.stdout.write(`${(shown = text)}\n`);
      done();
    },
  });
  return Object.assign(output, { columns: process.stdout.columns });
}
