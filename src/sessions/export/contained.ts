/** Puts someone's Markdown into a document so that it renders as written, yet stays in its place. */

import MarkdownIt from "markdown-it";
import { printable } from "../../base/text.ts";
import { fenced } from "../../base/markdown.ts";

/** Readers differ in where a code span ends, so text must be harmless to both kinds. */
const READERS = [new MarkdownIt("commonmark"), new MarkdownIt({ html: true, linkify: true })];
/** Sees the blocks that the text will have once its HTML is escaped. */
const WITHOUT_HTML = new MarkdownIt();

/** Text without any of these is only ever prose, lists, links and tables. */
const MAY_HARM = /[<#]|```|~~~|!\[|\]:|[=-][ \t]*$/m;
/** The strict reader does not look deeper than this. */
const DEEPEST_LEVEL = 18;
/** An escape, a code span or an address in brackets, which stay; or the start of HTML or an image. */
const INLINE = /\\.|(`+)(?!`)[^`]+\1(?!`)|<https?:[^\s<>]+>|(<|!\[)/g;

/**
 * Most Markdown comes back as it is. Otherwise an open code block is closed, main headings are
 * lowered, and HTML, images and link definitions become text. If a parser still finds any of
 * those, the whole is shown as code.
 */
export function contained(markdown: string): string {
  const whole = printable(markdown).trimEnd();
  const text = whole.trimStart();
  // An indented start is code, but here it would join any list that comes before.
  if (/( {4}|\t)$/.test(whole.slice(0, whole.length - text.length))) return fenced(whole);
  if (isHarmless(text)) return text;
  const repaired = repair(text);
  return isHarmless(repaired) ? repaired : fenced(text, "markdown");
}

function isHarmless(text: string): boolean {
  if (!MAY_HARM.test(text)) return true;
  return READERS.every((reader) => {
    const found = {};
    const blocks = reader.parse(`${text}\n\n***`, found);
    const tokens = blocks.flatMap((block) => [block, ...(block.children ?? [])]);
    const harms = ({ type, tag, level }: (typeof tokens)[number]) =>
      type.startsWith("html") || ["img", "h1", "h2"].includes(tag) || level > DEEPEST_LEVEL;
    // The rule stands for the rest of the document, which nothing may swallow.
    return blocks.at(-1)?.type === "hr" && !("references" in found) && !tokens.some(harms);
  });
}

function repair(text: string): string {
  const lines = text.split("\n");
  const code = new Set<number>();
  const blocks = WITHOUT_HTML.parse(`${text}\n\n***`, {});
  for (const { type, tag, markup, map } of blocks) {
    const [start = 0, end = 0] = map ?? [];
    if (tag === "code") for (let row = start; row < end; row++) code.add(row);
    if (type !== "heading_open" || !["h1", "h2"].includes(tag)) continue;
    if (markup.startsWith("#")) lines[start] = lines[start]?.replace(markup, "###") ?? "";
    else lines[end - 1] = lines[end - 1]?.replace(/^[ \t>]*/, "$&\n$&") ?? "";
  }

  const repaired = lines.map((line, row) => (code.has(row) ? line : escaped(line)));
  const last = blocks.at(-1);
  if (last?.type === "fence") repaired.push(last.markup);
  return repaired.join("\n");
}

function escaped(line: string): string {
  return line
    .replace(INLINE, (match, _, start?: string) =>
      start === "<" ? "&lt;" : start ? "!\\[" : match,
    )
    .replace(/^([ \t>*+\d.)-]*)(?=\[[^\]]*\]:)/, "$1\\");
}
