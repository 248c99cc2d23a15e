import { times } from "./random.js";
import { grammar, narrow } from "./vocabulary.js";

const importLine = grammar([
  'import { <function>, <function> } from "../<path>";',
  'import type { <type> } from "../<path>";',
]);

const comment = grammar(["/** <phrase> `<variable>` <phrase>. */"]);

const signature = grammar([
  "export function <function>(<variable>: <type>, <variable>: string): <type> {",
  "export async function <function>(<variable>: <type>): Promise<<type> | undefined> {",
  "function <function>(<variable>: readonly <type>[], <variable> = <number>): boolean {",
  'test("can <verb> <phrase>", async function () {',
]);

const opener = grammar([
  "if (<variable> === <value>) {",
  "for (const <noun> of <variable>.<variable>) {",
  "if (<variable> !== <value> && <variable>.length > <number>) {",
  'if (typeof <variable>.<noun> === "string") {',
  "while (<variable>.length < this.<variable>) {",
]);

const statement = grammar([
  "const <variable> = <function>(<value>, <value>);",
  "this.<variable>.<function>(<value>);",
  "const <variable> = await this.<function>(<value>);",
  "// <phrase>, <phrase>",
  "return <value>;",
  "<variable>.push({ <noun>: <value>, <variable>: <value> });",
  "this.<variable> = <value>;",
  "throw new Error(`Could not <verb> <phrase>: ${<variable>}`);",
  "const <variable> = <variable>.filter((<noun>) => <variable>.has(<variable>));",
  "expect(<variable>.<variable>).toEqual(<value>);",
  "let <variable>: <type> | undefined;",
  "const { <variable>, <variable> } = new <type>(<variable>);",
  "<variable> += Math.max(<number>, <variable>.length - 1);",
  'logger.debug("<phrase>", { <variable> });',
]);

/** How often a passage is a copy of an earlier one in its file. It sets how well code deflates. */
const BOILERPLATE = 0.05;

/** The lines of a source file, about `length` of them. */
export function sourceFile(random, vocabulary, length) {
  const names = narrow(random, vocabulary, 80);
  const lines = times(random.between(1, 6), () => importLine(random, names));
  while (lines.length < length) {
    lines.push("", comment(random, names), signature(random, names));
    writeBlock(random, narrow(random, names, 12), lines, "  ");
    lines.push("}");
  }
  return lines;
}

/** `lines` as they are after someone has changed a few of them. */
export function revise(random, names, lines) {
  return lines.flatMap((line) => {
    if (random.chance(0.75)) return line;
    const added = /^ */.exec(line)[0] + statement(random, names);
    return random.chance(0.4) ? [line, added] : added;
  });
}

function writeBlock(random, names, lines, indent) {
  for (let left = random.between(2, 6); left > 0; left--) {
    if (random.chance(BOILERPLATE)) {
      const start = Math.max(0, lines.length - random.size(40, 1.2));
      lines.push(...lines.slice(start, start + random.between(1, 4)));
    } else if (indent.length < 8 && random.chance(0.25)) {
      lines.push(indent + opener(random, names));
      writeBlock(random, names, lines, `${indent}  `);
      lines.push(`${indent}}`);
    } else {
      lines.push(indent + statement(random, names));
    }
  }
}
