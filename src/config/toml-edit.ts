/** Changes the values of a TOML text, and leaves its comments, order and layout as they are. */

import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { isTable, valueAt, withoutEmpty, withValueAt, type Path, type Table } from "./tables.ts";

/** A table's header, a key with all the lines of its value, or a line that says nothing. */
interface Statement {
  text: string;
  kind: "header" | "pair" | "blank";
  /** From the root, to the table or the key. */
  path: Path;
  /** The table that it is in, or that it starts. */
  section: Path;
}

const KEY = /^(?:"(?:\\.|[^"\\])*"|'[^']*'|[^="'])+=/;

/**
 * `text`, which is valid, as it has to be to hold just `wanted`, or nothing if its layout defeats
 * that. The top-level keys in `retired` stay as comments.
 */
export function rewriteToml(text: string, wanted: Table, retired: string[]): string | undefined {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  let edited: string | undefined = join(
    statementsOf(text.replaceAll("\r\n", "\n")).map(({ text, kind, path }) =>
      kind === "pair" && retired.includes(path[0] ?? "") ? text.replace(/^/gm, "# ") : text,
    ),
  );
  for (const path of differences(read(edited), withoutEmpty(wanted), [])) {
    const goal = withValueAt(read(edited), path, valueAt(wanted, path));
    edited = waysToSet(statementsOf(edited), path, goal)
      .map(join)
      .find((way) => isDeepStrictEqual(read(way), goal));
    if (edited === undefined) return undefined;
  }
  return edited.replaceAll("\n", newline);
}

/** A table that stays is changed key by key, so that the comments in it keep their places. */
function differences(old: unknown, wanted: unknown, path: Path): Path[] {
  if (!isTable(old) || !isTable(wanted)) return isDeepStrictEqual(old, wanted) ? [] : [path];
  return Object.keys({ ...old, ...wanted }).flatMap((name) =>
    differences(valueAt(old, [name]), valueAt(wanted, [name]), [...path, name]),
  );
}

/** Best first. TOML lets a table be defined only once, so which is valid depends on the rest. */
function waysToSet(statements: Statement[], path: Path, goal: Table): string[][] {
  const holder = statements.find((one) => one.kind === "pair" && startsWith(path, one.path));
  if (holder) {
    const value = valueAt(goal, holder.path);
    const key = KEY.exec(holder.text)?.[0] ?? "";
    const pair = value === undefined ? [] : [`${key} ${inline(value)}${commentOf(holder.text)}`];
    return [statements.flatMap((one) => (one === holder ? pair : [one.text]))];
  }

  const value = valueAt(goal, path);
  const others = statements.filter((one) => one.kind === "blank" || !startsWith(one.path, path));
  if (value === undefined) return [textsOf(others)];

  const appended = (before: Statement[], added: unknown) => [
    ...textsOf(before),
    "",
    stringify(withValueAt({}, path, added)),
  ];
  const inSection = (depth: number) => {
    const section = path.slice(0, depth);
    const last = others.findLastIndex(
      (one) => one.kind !== "blank" && isDeepStrictEqual(one.section, section),
    );
    // The first key of the root goes above the tables, or below the comments if there are none.
    const at = last < 0 && others.every(({ kind }) => kind === "blank") ? others.length : last + 1;
    const pair = `${path.slice(depth).map(keyText).join(".")} = ${inline(value)}`;
    return textsOf(others).toSpliced(at, 0, pair);
  };
  const inSections = path.map((_, depth) => inSection(depth)).reverse();
  if (path.length === 1 && !isTable(value)) return inSections;
  // A list of tables that only grows keeps the ones that it has.
  const old = valueAt(read(join(textsOf(statements))), path);
  const grown =
    Array.isArray(old) && Array.isArray(value)
      ? [appended(statements, value.slice(old.length))]
      : [];
  return [...grown, appended(others, value), ...inSections];
}

function statementsOf(text: string): Statement[] {
  const lines = text.trim() === "" ? [] : text.trimEnd().split("\n");
  const statements: Statement[] = [];
  let section: Path = [];
  for (let row = 0; row < lines.length;) {
    let text = lines[row++] ?? "";
    if (/^\s*(#|$)/.test(text)) statements.push({ text, kind: "blank", path: [], section });
    else if (/^\s*\[/.test(text)) {
      section = pathIn(parse(text));
      statements.push({ text, kind: "header", path: section, section });
    } else {
      while (!read(text) && row < lines.length) text += `\n${lines[row++] ?? ""}`;
      const path = [...section, ...pathIn(parse(`${KEY.exec(text)?.[0] ?? ""} 0`))];
      statements.push({ text, kind: "pair", path, section });
    }
  }
  return statements;
}

/** The one path that a lone header or key makes. */
function pathIn(value: unknown): Path {
  const [entry] = isTable(value) ? Object.entries(value) : [];
  return entry ? [entry[0], ...pathIn(entry[1])] : [];
}

/** It starts at the first # of the last line before which the pair is already whole. */
function commentOf(pair: string): string {
  const start = [...pair.matchAll(/[ \t]*#(?=.*$)/g)].find(({ index }) =>
    read(pair.slice(0, index)),
  );
  return start ? pair.slice(start.index) : "";
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isTable(value)) return stringify({ value }).trim().slice("value = ".length);
  const pairs = Object.entries(value).map(([name, one]) => `${keyText(name)} = ${inline(one)}`);
  return `{ ${pairs.join(", ")} }`;
}

function keyText(name: string): string {
  return /^[\w-]+$/.test(name) ? name : inline(name);
}

function read(text: string): Table | undefined {
  try {
    return withoutEmpty(structuredClone(parse(text)));
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((name, at) => path[at] === name);
}

function textsOf(statements: Statement[]): string[] {
  return statements.map(({ text }) => text);
}

function join(texts: string[]): string {
  const text = texts.join("\n").replace(/^\n+/, "").trimEnd();
  return text === "" ? "" : `${text}\n`;
}
