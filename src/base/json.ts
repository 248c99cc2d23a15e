/** Keeps out JSON whose shape would overflow the stack or fill the memory. */

import { ReverieError } from "./errors.ts";
import { MOST } from "./limits.ts";

/** Parsing a shorter text is harmless, and its value is quicker to measure than the text. */
const SCANNED_FROM = 1 << 20;
const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** `reason` can follow any subject: "is nested over 200 levels deep". */
export class ExcessError extends ReverieError {
  readonly reason: string;

  constructor(subject: string, reason: string) {
    super("INVALID_INPUT", `${subject} ${reason}.`, {
      hint: "Make it flatter or smaller, or give it as text. It must not contain itself.",
    });
    this.reason = reason;
  }
}

/** `JSON.parse`, which also throws an {@link ExcessError} that starts with `subject`. */
export function parseJson(text: string, subject = "The JSON", levels: number = MOST.textLevels) {
  const isLong = text.length >= SCANNED_FROM;
  if (isLong) refuse(subject, excessInText(text, levels));
  const value: unknown = JSON.parse(text);
  if (!isLong && text.length > 2 * levels) checkShape(value, subject, levels);
  return value;
}

export function checkShape(value: unknown, subject: string, levels: number): void {
  refuse(subject, excessIn(value, levels));
}

/** Why `value` is past the limits, if it is. A cycle is too deep, and a shared part counts each time. */
export function excessIn(value: unknown, levels: number): string | undefined {
  let values = 0;
  const fits = (whole: unknown, left: number): boolean => {
    if (typeof whole !== "object" || whole === null) return true;
    if (left === 0) return false;
    const items = Array.isArray(whole) ? (whole as unknown[]) : itemsOf(whole);
    if ((values += items.length) > MOST.values) return false;
    for (const item of items) if (!fits(item, left - 1)) return false;
    return true;
  };
  if (fits(value, levels)) return undefined;
  return values > MOST.values ? TOO_MANY : tooDeep(levels);
}

function itemsOf(whole: object): unknown[] {
  if (!(Symbol.iterator in whole)) return Object.values(whole);
  if (whole instanceof Map || whole instanceof Set) return [...(whole as Iterable<unknown>)];
  return ArrayBuffer.isView(whole) ? [] : Object.values(whole);
}

/** As {@link excessIn}, without parsing. */
export function excessInText(json: string, levels: number): string | undefined {
  let [depth, values] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at) - 1;
    else if (code === COMMA) values++;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      if (++depth > levels) return tooDeep(levels);
      // Each closing bracket is two code points after its opening one.
      if (json.charCodeAt(at + 1) !== code + 2) values++;
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    if (values > MOST.values) return TOO_MANY;
  }
  return undefined;
}

/** Just past the quote that closes the string that opens at `start`. */
export function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end >= 0; end = json.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end + 1;
  }
  return json.length;
}

export function tooDeep(levels: number): string {
  return `is nested over ${levels} levels deep`;
}

const TOO_MANY = `holds over ${MOST.values / 1e6} million values`;

export function refuse(subject: string, reason: string | undefined): void {
  if (reason) throw new ExcessError(subject, reason);
}
