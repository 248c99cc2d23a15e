import type { ChalkInstance } from "chalk";
import MarkdownIt from "markdown-it";
import { printable } from "../../base/text.ts";

const parser = new MarkdownIt();

/** One line of Markdown, styled. A link shows where it leads. */
export function inline(source: string, style: ChalkInstance): string {
  const styles: Record<string, ChalkInstance> = {
    strong: style.bold,
    em: style.italic,
    s: style.strikethrough,
    a: style.underline,
  };
  const outer: { before: string; target: string }[] = [];
  let text = "";
  for (const token of parser.parseInline(source, {})[0]?.children ?? []) {
    // An entity can stand for a control character.
    const content = printable(token.content).replace(/[\n\t]/g, " ");
    const target = printable(String(token.attrGet("href") ?? token.attrGet("src") ?? ""));
    if (token.nesting === 1) {
      outer.push({ before: text, target });
      text = "";
    } else if (token.nesting === -1) {
      const { before = "", target: link = "" } = outer.pop() ?? {};
      const address = link === "" || link === text ? "" : style.dim(` (${link})`);
      text = before + (styles[token.tag]?.(text) ?? text) + address;
    } else if (token.type === "code_inline")
      text += style.level > 0 ? style.yellow(content) : `\`${content}\``;
    else text += token.type === "image" ? content + style.dim(` (${target})`) : content;
  }
  return text;
}
