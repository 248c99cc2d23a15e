import { oneLine } from "../../../base/text.ts";
import type { Canvas } from "../../render/table.ts";

/** A name and its value. One without a value is left out. */
export type Field = [name: string, value: string | false | null | undefined];

const LONGEST_VALUE = 1000;
const NARROWEST_VALUE = 20;

/** Aligned names and values, which may be anyone's text. Long values wrap under themselves. */
export function fields({ style, width }: Canvas, all: Field[]): string[] {
  const shown = all.flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  const indent = Math.max(...shown.map(([name]) => name.length)) + 2;
  return shown.flatMap(([name, value]) =>
    wrapped(value, width - indent).map(
      (line, row) => style.dim((row === 0 ? name : "").padEnd(indent)) + line,
    ),
  );
}

export function note({ style, width }: Canvas, text: string): string[] {
  return wrapped(text, width).map((line) => style.dim(line));
}

/** Those of `blocks` that have lines, with an empty line between them. */
export function paragraphs(...blocks: string[][]): string[] {
  return blocks.flatMap((block) => (block.length > 0 ? ["", ...block] : [])).slice(1);
}

export function figure(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(part: number, whole: number): string {
  return `${((part / whole) * 100).toFixed(1)}%`;
}

/** Breaks only between words, so that a path or an id can still be copied. */
function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of oneLine(text, LONGEST_VALUE).split(" ")) {
    const longer = `${lines.at(-1) ?? ""} ${word}`;
    if (lines.length > 0 && longer.length <= Math.max(width, NARROWEST_VALUE))
      lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}
