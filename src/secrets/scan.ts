/**
 * Finds recognisable credentials, in time linear in the text. An expression is tried only
 * where a long run of token characters starts, or once `indexOf` has found its landmark.
 */

import { findPrivateKeys } from "./private-keys.ts";
import { isInRun, longRuns } from "./runs.ts";
import { tokenAt } from "./tokens.ts";

/** Where a secret is in a text. */
export interface Span {
  start: number;
  end: number;
  kind: string;
}

const SECRET_NAME = String.raw`api[_-]?key|(?:secret|access|private|master)[_-]?key|secret|passw(?:or)?d|(?:auth|access|api|bot|refresh|session|bearer)[_-]?token`;
const ASSIGNS = String.raw`\\?["']?[ \t]{0,8}(?:[:=]|:=|=>)[ \t]{0,8}\\?["']?`;
const VALUE = String.raw`[\w+/~-]+(?:\.[\w+/~-]{6,}){0,4}={0,2}`;

const NAMED = new RegExp(
  `(?<=(?:${SECRET_NAME})${ASSIGNS}|\\bBearer |Authorization${ASSIGNS}(?:Basic|token) )${VALUE}`,
  "iy",
);
const VARIABLE = new RegExp(`(?<=[A-Z]_TOKEN${ASSIGNS})${VALUE}`, "y");
/** The last three letters of whatever those two look back for, as {@link endingBefore} gives them. */
const NAME_ENDINGS = new Set(
  ["key", "ret", "ord", "swd", "ken", "rer", "sic"].map((ending) => endingBefore(`${ending}=`, 4)),
);
/** Slashes can break this value into short runs, but its name is a long one. */
const AWS_KEY = new RegExp(`(?<=secret_access_key)(?:${ASSIGNS}| )([A-Za-z\\d+/]{40,})`, "iy");
const WEBHOOK = /(?<=hooks\.slack\.com\/services\/\w{9,11}\/B\w{8,10}\/)(\w{23,})/y;
const AFTER_COLOUR = /\d{0,3}m/y;
const CLOUD_KEY = new RegExp(
  `(?<=SecretAccess|Account|SharedAccess)Key${ASSIGNS}([A-Za-z\\d+/]{40,}={0,2})`,
  "y",
);
/** A password may have an `@` of its own, so the last one ends it. */
const LOGIN = /:(?:\\?\/){2}[^\0- :/?#"<>[\]\\]{0,128}:([^\0- /"<>[\]\\`]{1,256})@(?=[\w[$%{-])/g;
const STAND_IN =
  /^(?:\$\w+|\$[{(].*|\{.*\}|%\w+%|%s|[*x.…]+|(?:(?:my|your|db)[_-]?)?(?:pass(?:w(?:or)?d)?|pwd|secret|token))$/i;

/** In no order, and possibly overlapping. */
export function findCredentials(text: string): Span[] {
  const spans = findUrlPasswords(text);
  const runs = longRuns(text);
  for (let at = 0, done = 0; at < runs.length; at += 2) {
    const start = runs[at] as number;
    if (start >= done) done = examineRun(text, start, runs[at + 1] as number, spans);
  }
  for (let at = text.indexOf("K"); at >= 0; at = text.indexOf("K", at + 1)) {
    if ((text.charCodeAt(at + 2) | 0x20) !== 0x79) continue;
    if (text.endsWith("PRIVATE ", at)) at = findPrivateKeys(text, at, spans);
    else if (text.startsWith("ey", at + 1))
      addTail(spans, matchAt(CLOUD_KEY, text, at), "cloud-key");
  }
  return spans;
}

/** In order. */
export function findUrlPasswords(text: string): Span[] {
  const spans: Span[] = [];
  if (!text.includes("@")) return spans;
  LOGIN.lastIndex = 0;
  for (let match; (match = LOGIN.exec(text));) {
    const [, password] = match;
    // After a port, the `@` is in a query or in whatever follows the URL.
    if (!password || STAND_IN.test(password) || /^\d+[?#,;')]/.test(password)) continue;
    const end = LOGIN.lastIndex - 1;
    spans.push({ start: end - password.length, end, kind: "url-password" });
  }
  return spans;
}

/** Adds the credential that the run at `start` is or names, if any, and says where to go on. */
function examineRun(text: string, start: number, end: number, spans: Span[]): number {
  const before = start > 0 ? text.charCodeAt(start - 1) : 0;
  const lead = leadOf(text, start, before);
  const token = tokenAt(text, start) ?? (lead > 0 ? tokenAt(text, start + lead) : undefined);
  if (token) {
    if (!isExample(text.slice(token.start, token.end))) spans.push(token);
    return Math.max(end, token.end);
  }
  if (before === 0x2f) {
    if (text[start - 10] === "B" || text[start - 12] === "B")
      addTail(spans, matchAt(WEBHOOK, text, start), "slack-webhook");
  } else if (before !== 0x2b && NAME_ENDINGS.has(endingBefore(text, start))) {
    const [value] = matchAt(NAMED, text, start) ?? matchAt(VARIABLE, text, start) ?? [];
    if (value && looksRandom(value))
      spans.push({ start, end: start + value.length, kind: "secret" });
  }
  if (text.charCodeAt(end - 4) === 0x5f && text.charCodeAt(end - 11) === 0x5f)
    addTail(spans, matchAt(AWS_KEY, text, end), "cloud-key");
  return end;
}

/** How much of a run may be joined to a token's left: an escape, a colour code, or a word and a dash. */
function leadOf(text: string, start: number, before: number): number {
  if (before === 0x5c) return text[start] === "u" ? 5 : 1;
  if (before === 0x25) return 2;
  const colour = (before === 0x5b || before === 0x3b) && matchAt(AFTER_COLOUR, text, start);
  if (colour) return colour[0].length;
  for (let length = 1; length <= 13; length++) {
    const code = text.charCodeAt(start + length - 1);
    if (code === 0x2d || code === 0x5f) return length;
    if (code < 0x41) break;
  }
  return 0;
}

/** The last three characters, in lower case, of the word shortly before `start`, as one number. */
function endingBefore(text: string, start: number): number {
  let at = start - 1;
  while (at > 2 && at > start - 24 && !isInRun(text.charCodeAt(at))) at--;
  if (at < 2) return 0;
  const word =
    (text.charCodeAt(at - 2) << 16) | (text.charCodeAt(at - 1) << 8) | text.charCodeAt(at);
  return (word | 0x202020) & 0xffffff;
}

function matchAt(expression: RegExp, text: string, at: number): RegExpExecArray | null {
  expression.lastIndex = at;
  return expression.exec(text);
}

/** The secret is the group that ends `match`. */
function addTail(spans: Span[], match: RegExpExecArray | null, kind: string): void {
  if (!match?.[1] || isExample(match[1])) return;
  const end = match.index + match[0].length;
  spans.push({ start: end - match[1].length, end, kind });
}

/** As in documentation, which a model should be able to read and edit. */
function isExample(value: string): boolean {
  return /EXAMPLE(?:KEY)?$|(?:x{16}|X{16}|0{16})$/.test(value.slice(-16));
}

/** Names and phrases seldom go from letter to digit three times. */
function looksRandom(value: string): boolean {
  const start = value.slice(0, 64);
  const count = (expression: RegExp) => start.match(expression)?.length ?? 0;
  return (
    count(/[A-Za-z]\d/g) >= 3 || (count(/\d/g) > 0 && count(/[a-z][A-Z]/g) * 6 >= start.length)
  );
}
