import type { ChalkInstance } from "chalk";
import { wrapAnsi } from "fast-wrap-ansi";
import { printable } from "../../base/text.ts";
import { rowsOf, widthOf, withoutTabs } from "../prompt/input/layout.ts";
import { inline } from "./markdown-inline.ts";

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const HEADING = /^ {0,3}#{1,6} +(.*)$/;
const LEAD = /^( *(?:> ?)*)( *(?:[-*+]|\d{1,9}[.)]) +)?(.*)$/s;
const TABLE_RULE = /^[\s|:]*-[\s|:-]*$/;
/** Of a line that is still growing, only this much is laid out for each frame. */
const LONGEST_UNSETTLED = 4000;

/**
 * Renders Markdown as it arrives. A line is settled once it has ended, and a table once its last
 * row has, so that what is printed never needs to change. Any text is safe to give it.
 */
export class MarkdownStream {
  readonly #style: ChalkInstance;
  readonly #columns: () => number;
  #line = "";
  #table: string[] = [];
  /** The marks that opened the code block, inside one. */
  #fence: string | undefined;

  constructor(style: ChalkInstance, columns: () => number) {
    this.#style = style;
    this.#columns = () => Math.max(columns(), 4);
  }

  /** The lines that `text` settles. */
  write(text: string): string[] {
    const lines = (this.#line + text).split("\n");
    this.#line = lines.pop() ?? "";
    return lines
      .flatMap((line) => printable(line.replace(/\r$/, "")).split("\n"))
      .flatMap((line) => this.#settle(line));
  }

  /** Settles the rest. What is written next is a new document. */
  end(): string[] {
    const lines = [...(this.#line === "" ? [] : this.write("\n")), ...this.#endTable()];
    this.#fence = undefined;
    return lines;
  }

  /** How the rest looks so far, in rows that fit. */
  unsettled(): string[] {
    const line = withoutTabs(printable(this.#line.slice(-LONGEST_UNSETTLED))).replaceAll("\n", " ");
    const table = this.#tableLines();
    if (line === "") return table;
    if (!this.#fence) return [...table, ...this.#prose(line)];
    return rowsOf(line, this.#columns()).map(({ text }) => this.#style.yellow(text));
  }

  #settle(line: string): string[] {
    const [, marks, rest = ""] = FENCE.exec(line) ?? [];
    if (this.#fence) {
      // Code is neither wrapped nor indented, so that it can be copied.
      if (!marks?.startsWith(this.#fence) || rest.trim() !== "") return [this.#style.yellow(line)];
      this.#fence = undefined;
      return [this.#style.dim(line)];
    }
    if (line.trimStart().startsWith("|")) {
      this.#table.push(withoutTabs(line));
      return [];
    }
    this.#fence = marks;
    return [
      ...this.#endTable(),
      ...(marks ? [this.#style.dim(line)] : this.#prose(withoutTabs(line))),
    ];
  }

  #prose(line: string): string[] {
    const style = this.#style;
    if (RULE.test(line)) return [style.dim("─".repeat(Math.min(this.#columns(), 40)))];
    const heading = HEADING.exec(line)?.[1];
    if (heading !== undefined) return this.#wrapped(style.bold.underline(inline(heading, style)));
    const [, quotes = "", marker = "", text = ""] = LEAD.exec(line) ?? [];
    const margin = quotes.replace(/> ?/g, style.dim("│ "));
    const first = margin + marker.replace(/[-*+]/, "•");
    if (widthOf(first) > this.#columns() / 2) return this.#wrapped(line);
    return this.#wrapped(inline(text, style), first, margin + " ".repeat(marker.length));
  }

  #wrapped(text: string, first = "", later = ""): string[] {
    const room = this.#columns() - widthOf(first);
    const rows = widthOf(text) <= room ? [text] : wrapAnsi(text, room, { hard: true }).split("\n");
    return rows.map((row, at) => (at === 0 ? first : later) + row);
  }

  #endTable(): string[] {
    const lines = this.#tableLines();
    this.#table = [];
    return lines;
  }

  #tableLines(): string[] {
    const style = this.#style;
    if (!TABLE_RULE.test(this.#table[1] ?? ""))
      return this.#table.flatMap((row) => this.#prose(row));
    const cellsOf = (row: string) =>
      row
        .trim()
        .replace(/^\||(?<!\\)\|$/g, "")
        .split(/(?<!\\)\|/);
    const [heading = [], rules = [], ...body] = this.#table.map((row) =>
      cellsOf(row).map((cell) => inline(cell.trim().replaceAll("\\|", "|"), style)),
    );
    const rows = [heading.map((cell) => style.bold(cell)), ...body];
    const widths: number[] = [];
    for (const row of rows)
      row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));

    // A table that is too wide becomes one record for each row.
    if (widths.reduce((sum, width) => sum + width + 2, -2) > this.#columns()) {
      const field = (cell: string, at: number) =>
        this.#wrapped(`${style.bold(heading[at] ?? "")}: ${cell}`);
      return body.flatMap((row, at) => [...(at > 0 ? [""] : []), ...row.flatMap(field)]);
    }
    const padded = (cell: string, at: number) => {
      const gap = " ".repeat((widths[at] ?? 0) - widthOf(cell));
      return /^-+:$/.test(rules[at] ?? "") ? gap + cell : cell + gap;
    };
    const [top = "", ...rest] = rows.map((row) => row.map(padded).join("  ").trimEnd());
    return [top, style.dim(widths.map((width) => "─".repeat(width)).join("  ")), ...rest];
  }
}
