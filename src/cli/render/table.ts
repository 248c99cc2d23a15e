import type { ChalkInstance } from "chalk";
import stringWidth from "fast-string-width";
import { oneLine } from "../../base/text.ts";

export interface Canvas {
  style: ChalkInstance;
  width: number;
}

const GAP = "  ";
const LONGEST_CELL = 200;
const NARROWEST_LAST_COLUMN = 24;

/** Aligned lines under a heading. The last column is cut to fit; cells may be anyone's text. */
export function table(out: Canvas, heading: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const cells = [heading, ...rows].map((row) => row.map((cell) => oneLine(cell, LONGEST_CELL)));
  const widths = heading
    .slice(0, -1)
    .map((_, column) => cells.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0));
  const room = widths.reduce((left, width) => left - width - GAP.length, out.width);

  return cells.map((row, position) => {
    const padded = widths.map(
      (width, column) => (row[column] ?? "") + " ".repeat(width - widthOf(row[column])),
    );
    const line = [...padded, fit(row.at(-1) ?? "", Math.max(room, NARROWEST_LAST_COLUMN))]
      .join(GAP)
      .trimEnd();
    return position === 0 ? out.style.dim(line) : line;
  });
}

/** `text`, which is one line, cut to `columns`. */
export function fit(text: string, columns: number): string {
  let cut = text;
  for (let length = Math.min(columns, text.length); widthOf(cut) > columns; length--)
    cut = oneLine(text, length);
  return cut;
}

function widthOf(text = ""): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
