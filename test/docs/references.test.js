import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMAND_FLAGS, FLAGS } from "../../src/cli/flags.ts";
import { CLI } from "../support/cli.js";
import { pages } from "./pages.js";

const read = (path) => readFileSync(path, "utf8");
const pageAt = (path) => pages.find((page) => page.path === path);
const withAllBelow = (command) => [command, ...command.commands.flatMap(withAllBelow)];
const help = JSON.parse(execFileSync(process.execPath, [CLI, "--help", "--json"], { env: {} }));
const commands = new Map(withAllBelow(help).map((command) => [command.name, command]));

/** Each code span, and each line of shell less its comment, with the page that has it. */
const snippets = pages.flatMap(({ path, spans, blocks }) => {
  const shell = blocks.filter(({ language }) => language === "sh");
  const lines = shell.flatMap(({ code }) => code.replace(/ +#.*/g, "").split("\n"));
  return [...spans, ...lines].map((text) => ({ path, text }));
});

/** The command that `text` shows, with or without "reverie" before it, and its flags. */
function commandIn(text) {
  const line = /(?:^|[|&] )(?:reverie|node dist\/reverie\.cjs)( [^|]*)?$/.exec(text);
  const tokens = (line ? (line[1] ?? "") : text).match(/"[^"]*"|'[^']*'|[^\s[\]]+/g) ?? [];
  if (!line && !commands.has(tokens[0])) return undefined;

  const [words, flags] = [[], []];
  while (tokens.length > 0) {
    const token = tokens.shift();
    const given = /^--?([a-z][\w-]*)/i.exec(token)?.[1];
    const name = Object.keys(FLAGS).find((name) => FLAGS[name].alias === given) ?? given;
    if (given === undefined) words.push(token);
    else flags.push(name);
    if (given && FLAGS[name]?.type === "string" && !tokens[0]?.startsWith("--")) tokens.shift();
  }
  const command = commands.get(words.slice(0, 2).join(" ")) ?? commands.get(words[0]) ?? help;
  return { command, flags, next: words[command.name.split(" ").filter(Boolean).length] };
}

function faultsOf(text) {
  const { command, flags = [], next } = commandIn(text) ?? {};
  if (!command) return [];
  const listed = command.options.flatMap((option) => option.flags);
  const isTaken = (name) => (name in COMMAND_FLAGS ? listed.includes(`--${name}`) : name in FLAGS);
  // A plain word is a command that does not exist, unless it can be an argument.
  const takesWords = command !== help && /[<[]/.test(command.usage);
  const isStray = /^[a-z-]+$/.test(next ?? "") && !takesWords && next !== "help";
  return [...flags.filter((name) => !isTaken(name)), ...(isStray ? [next] : [])];
}

test("the commands and flags that the manual names exist", () => {
  expect(faultsOf("reverie --resume x sessions frok --only files --nope")).toHaveLength(3);
  expect(snippets.filter(({ text }) => faultsOf(text).length > 0)).toEqual([]);
});

test("the manual names every flag, and every command that does more than list", () => {
  const all = snippets.map(({ text }) => text).join("\n");
  const shown = new Set(snippets.map(({ text }) => commandIn(text)?.command.name));
  // A table may give several commands of one group in a row: `tasks start ID`, `done ID`.
  const isShown = (name) => shown.has(name) || all.includes(`\n${name.split(" ")[1]} ID`);
  expect([...commands.keys()].filter((name) => !name.endsWith(" list") && !isShown(name))).toEqual(
    [],
  );

  const isNamed = ([name, { alias = name }]) => new RegExp(`-(${name}|${alias})\\b`).test(all);
  expect(Object.entries(FLAGS).filter((flag) => !isNamed(flag))).toEqual([]);
});

test("the npm scripts and source files that it names exist, and nothing installs by name", () => {
  const { scripts } = JSON.parse(read("package.json"));
  const isWrong = ({ text }) =>
    [...text.matchAll(/\bnpm run (\w+)/g)].some(([, name]) => !(name in scripts)) ||
    (/^(src|test|bench|torture|scripts)\/[\w./-]+$/.test(text) &&
      text !== "src/a/b.ts" &&
      !existsSync(text)) ||
    /\b(npx|npm (i|install|add))( -\S+)* reverie(@|\s|$)/.test(text);
  expect(snippets.filter(isWrong)).toEqual([]);
});

test("links and their anchors resolve", () => {
  const broken = pages.flatMap(({ path, links }) =>
    links
      .filter((link) => {
        if (/^https?:/.test(link)) return false;
        const [file, anchor] = link.split("#");
        const target = file ? join(dirname(path), file) : path;
        return anchor ? !pageAt(target)?.anchors.includes(anchor) : !existsSync(target);
      })
      .map((link) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page, and import.md every format's", () => {
  const listed = [
    ...pageAt("README.md").links,
    ...pageAt("docs/import.md")
      .links.map((link) => `docs/${link}`)
      .filter((path) => path.startsWith("docs/import/")),
  ];
  expect(
    pages
      .slice(1)
      .map(({ path }) => path)
      .filter((path) => !listed.includes(path)),
  ).toEqual([]);
});

test("architecture.md lists the folders of src, in the linter's order", () => {
  const table = read("docs/architecture.md").matchAll(/^\| `src\/(\w+)` /gm);
  const documented = [...table].map(([, name]) => name);
  const layers = /const layers = \[([^\]]*)\]/.exec(read("eslint.config.js"))[1].match(/\w+/g);
  expect(documented).toEqual(layers);
  expect(layers.toSorted()).toEqual(readdirSync("src").filter((name) => !name.includes(".")));
});
