/** Puts anyone's text into a Markdown document so that it cannot break out of its place. */

import { printable } from "../../base/text.ts";

const OPENING_FENCE = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([^`|]*)/;
/** Indentation, and whatever may be the marks of quotes and lists: a block can start after them. */
const CONTAINERS = /^[ \t>*+\d.)-]*[ \t>]/;
/** An escape, a whole code span, or else what could start HTML, an image or a span. */
const INLINE = /\\[^<]|(`+)(?!`)[^`]+\1(?!`)|`+|\\?<|(?<=!)\[/g;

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
 * Markdown that someone wrote, still rendered as such. Its code blocks are always closed, its HTML,
 * images and link definitions show as text, and its headings rank below the document's own.
 */
export function contained(markdown: string): string {
  const lines = printable(markdown).trimEnd().split("\n");
  const output: string[] = [];
  let followsLink = false;
  for (let row = 0; row < lines.length; row++) {
    const line = lines[row] ?? "";
    const [, indent = "", fence, language] = OPENING_FENCE.exec(line) ?? [];
    if (!fence) {
      // Link targets and table cells are found before code spans, and could split one open.
      // After a target, no span is safe for the rest of the paragraph.
      followsLink = hasLinkTarget(line) || (followsLink && hasText(line));
      const spansHold = !followsLink && !line.includes("|");
      output.push(safeBlock(safeInline(line, spansHold), output.at(-1)));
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
  return output.join("\n");
}

function closes(line: string, fence: string, indent: string): boolean {
  const mark = line.trim();
  const isNear = line.indexOf(mark) <= indent.length + 3;
  return isNear && mark.startsWith(fence) && /^(`+|~+)$/.test(mark);
}

function safeInline(line: string, spansHold: boolean): string {
  return line.replace(INLINE, (match, span: string | undefined) => {
    // An entity, because a bare address just before it would take in a backslash.
    if (match.endsWith("<")) return "&lt;";
    if (match.startsWith("\\") || (span && (spansHold || !/<|!\[/.test(match)))) return match;
    return match.replace(/[\\`[]/g, "\\$&").replaceAll("<", "&lt;");
  });
}

function safeBlock(line: string, previous = ""): string {
  const underlinesHeading = hasText(previous) && /^[ \t>]*(=+|-+)[ \t]*$/.test(line);
  if (underlinesHeading) return `\n${line}`;

  const start = CONTAINERS.exec(line)?.[0] ?? "";
  const rest = line.slice(start.length);
  const isMainHeading = /^##?([ \t]|$)/.test(rest);
  if (isMainHeading && /^ {0,3}$/.test(start)) return start + rest.replace(/^#+/, "###");
  // A definition is never shown, and would make links of words in other messages.
  const mayDefineLink = rest.startsWith("[") && (rest.includes("]:") || !/[^\\]\]/.test(rest));
  return isMainHeading || mayDefineLink ? `${start}\\${rest}` : line;
}

/** A link's target, or a bare address that runs into a backtick. */
function hasLinkTarget(line: string): boolean {
  const addresses = line.match(/(:\/\/|www\.)[^ \t]*/gi) ?? [];
  return line.includes("](") || addresses.some((address) => address.includes("`"));
}

function hasText(line: string): boolean {
  return /[^ \t]/.test(line);
}
