/** How plain text falls into a terminal's cells. */

import stringWidth from "fast-string-width";

/** What shows as one character. `Intl.Segmenter` is slow to start, and quadratic on long pastes. */
const CHARACTER = /\p{RI}{2}|\n|[^](?:[\p{M}\p{Emoji_Modifier}]|\u200d[^\n]?)*/gu;
const TAB = "    ";

export interface Row {
  text: string;
  /** Where it starts in the whole text. */
  start: number;
}

export function characters(text: string): string[] {
  return isAscii(text) ? text.split("") : (text.match(CHARACTER) ?? []);
}

/** Colour codes take no room. */
export function widthOf(text: string): number {
  return isAscii(text) ? text.length : stringWidth(withoutTabs(text));
}

export function withoutTabs(text: string): string {
  return text.replaceAll("\t", TAB);
}

/** The longest start of one line that fits `columns`. */
export function startThatFits(line: string, columns: number): string {
  let [fitting, width] = ["", 0];
  for (const character of characters(line.slice(0, columns * 16))) {
    if ((width += widthOf(character)) > columns) break;
    fitting += character;
  }
  return fitting;
}

export function fit(line: string, columns: number): string {
  return startThatFits(line, columns) === line ? line : `${startThatFits(line, columns - 1)}…`;
}

/** The rows of `text`, broken after a space where there is one. No character is dropped. */
export function rowsOf(text: string, columns: number): Row[] {
  const rows: Row[] = [];
  let start = 0;
  for (let rest of text.split("\n")) {
    do {
      let row = startThatFits(rest, columns) || rest.slice(0, 1);
      if (row !== rest) row = row.slice(0, row.lastIndexOf(" ") + 1) || row;
      rows.push({ text: row, start });
      start += row.length;
      rest = rest.slice(row.length);
    } while (rest !== "");
    start++;
  }
  return rows;
}

function isAscii(text: string): boolean {
  return /^[ -~]*$/.test(text);
}
