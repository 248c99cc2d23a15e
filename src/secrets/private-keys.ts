/**
 * Private keys in PEM or PGP armour. Each line of base64 is a secret of its own, so line numbers
 * hold, and whatever stands between the lines (quotes, escapes, a diff's marks) stays readable.
 */

import type { Span } from "./scan.ts";

const kind = "private-key";
const MARKER = /(?<=-----(BEGIN|END) [A-Z\d ]{0,24}PRIVATE )KEY(?: BLOCK)?-----/y;
/** The gap has room for the headers of an encrypted key, and ends at another marker. */
const NEXT_LINE =
  /(?:(?!-----|\[redacted:)[^]){0,200}?(?<!\\)((?:[A-Za-z\d+/]|\\\/){32,4096}={0,2})/y;
/** What is left of a key, perhaps after a line number, is under 32 characters and precedes its end. */
const LAST_LINE =
  /(?:\\{1,4}[nr]|[\s"',]){1,24}(?:\S{0,120}?[:→-](?=[A-Za-z\d+/=]{1,33}\s)|\d{1,9}\t)?([A-Za-z\d+/]{1,31}={0,2})(?=[\\\s"',][^]{0,140}?-----END )/y;
const LINE_BEFORE = /(?<=(?:^|\n)([A-Za-z\d+/=]{1,76})\r?\n)/y;

/** `at` is where the word KEY is. Gives the last position that has been dealt with. */
export function findPrivateKeys(text: string, at: number, spans: Span[]): number {
  MARKER.lastIndex = at;
  const marker = MARKER.exec(text);
  if (!marker) return at;
  if (marker[1] === "END") {
    addLinesBefore(text, text.lastIndexOf("-----END", at), spans);
    return at;
  }
  let end = MARKER.lastIndex;
  const take = (expression: RegExp, isKey: (line: string) => boolean) => {
    expression.lastIndex = end;
    const line = expression.exec(text)?.[1];
    if (!line || !isKey(line)) return false;
    end = expression.lastIndex;
    spans.push({ start: end - line.length, end, kind });
    return true;
  };
  let lines = 0;
  while (take(NEXT_LINE, (line) => !/^[a-f\d]{40,}$/.test(line) || lines === 0)) lines++;
  if (lines > 0) take(LAST_LINE, () => true);
  return end - 1;
}

/** The end of a key whose start was cut off, as by `tail`. */
function addLinesBefore(text: string, marker: number, spans: Span[]): void {
  const lines: Span[] = [];
  for (let start = marker; ;) {
    LINE_BEFORE.lastIndex = start;
    const line = LINE_BEFORE.exec(text)?.[1];
    // Only the last line is short.
    if (!line || (lines.length > 0 && line.length < 60)) break;
    const end = start - (text[start - 2] === "\r" ? 2 : 1);
    start = end - line.length;
    lines.push({ start, end, kind });
  }
  if (lines.some(({ start, end }) => end - start >= 32)) for (const line of lines) spans.push(line);
}
