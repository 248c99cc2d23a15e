/** Puts anyone's text into a Markdown document so that it cannot break out of its place. */

import { printable } from "../../base/text.ts";

const OPENING_FENCE = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([\w+#.-]*)/;
/** An escape, a whole code span, or else a character that could start HTML, an image or a span. */
const INLINE = /\\.|(`+)(?!`)[^`]+\1(?!`)|`+|<|!(?=\[)/g;

/** A code block whose fence is longer than any run of backticks in it. */
export function fenced(code: string, language = ""): string {
  const text = printable(code);
  let longest = 2;
  for (const [run] of text.matchAll(/`{3,}/g)) longest = Math.max(longest, run.length);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** One line in which no character is markup. */
export function literal(line: string): string {
  return printable(line)
    .replaceAll("\n", " ")
    .replace(/[\\`*_[\]<>&#|~]/g, "\\$&");
}

export function htmlText(line: string): string {
  return printable(line).replace(/[&<>\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * Markdown that someone wrote, still rendered as such. Its code blocks are always closed, its HTML
 * and images show as text, and its headings rank below the document's own.
 */
export function contained(markdown: string): string {
  const lines = printable(markdown).split("\n");
  const output: string[] = [];
  for (let row = 0; row < lines.length; row++) {
    const line = lines[row] ?? "";
    const [, indent = "", fence, language] = OPENING_FENCE.exec(line) ?? [];
    if (!fence) {
      output.push(prose(line, output.at(-1)));
      continue;
    }
    const code: string[] = [];
    while (++row < lines.length && !closes(lines[row] ?? "", fence, indent)) {
      const inner = lines[row] ?? "";
      code.push(inner.startsWith(indent) ? inner.slice(indent.length) : inner);
    }
    // At the margin a fence means the same to every parser, whatever list it was in.
    output.push(fenced(code.join("\n"), language));
  }
  return output.join("\n").trimEnd();
}

function closes(line: string, fence: string, indent: string): boolean {
  const mark = line.trim();
  const isNear = line.indexOf(mark) <= indent.length + 3;
  return isNear && mark.startsWith(fence) && /^(`+|~+)$/.test(mark);
}

function prose(line: string, previous: string | undefined): string {
  // Table cells and link targets are found before code spans, and could split one open.
  const spansHold = !/\||\]\(|\]:/.test(line);
  const safe = line.replace(INLINE, (match, span: string | undefined) =>
    match.startsWith("\\") || (span && (spansHold || !/<|!\[/.test(match)))
      ? match
      : match.replace(/[\\`<!]/g, "\\$&"),
  );
  const underlinesHeading = previous?.trim() && /^ {0,3}(=+|-+)\s*$/.test(line);
  return underlinesHeading ? `\n${safe}` : safe.replace(/^( {0,3})#{1,2}(?=\s|$)/, "$1###");
}
