// Reads the README and docs/. docs/development.md explains the comments that mark an example.
import { readdirSync, readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";

const markdown = new MarkdownIt({ html: true });
const paths = readdirSync("docs", { recursive: true }).filter((path) => path.endsWith(".md"));

export const pages = ["README.md", ...paths.sort().map((path) => `docs/${path}`)].map(readPage);

/** The blocks of a page in `language` that are meant to run. */
export const runnable = (page, language) =>
  page.blocks.filter((block) => block.language === language && !block.mark.startsWith("not run"));

function readPage(path) {
  const tokens = markdown.parse(readFileSync(path, "utf8"), {});
  const inline = tokens.flatMap((token) => token.children ?? []);
  const each = (type, read) =>
    tokens.flatMap((token, at) => (token.type === type ? [read(token, at)] : []));
  return {
    path,
    blocks: each("fence", ({ info, content, map }, at) => ({
      place: `${path}:${map[0] + 1}`,
      language: info,
      code: content,
      mark: /^<!-- example: (.*) -->/.exec(tokens[at - 1]?.content)?.[1] ?? "",
    })),
    anchors: each("heading_open", (_, at) => anchorOf(tokens[at + 1])),
    links: inline.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
    spans: inline.filter(({ type }) => type === "code_inline").map(({ content }) => content),
  };
}

/** As GitHub makes it. */
function anchorOf(heading) {
  const text = heading.children.map(({ content }) => content).join("");
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}
