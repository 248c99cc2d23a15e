/**
 * Finds recognisable credentials, in time linear in the text. An expression is tried only
 * where a long run of token characters starts, or once its landmark has been found.
 */

import { lowBytesOf } from "./low-bytes.ts";
import { findNamedValues } from "./named.ts";
import { findPrivateKeys } from "./private-keys.ts";
import { longRuns } from "./runs.ts";
import { tokenAt } from "./tokens.ts";
import { isExample, isStandIn, looksRandom } from "./values.ts";

/** Where a secret is in a text. */
export interface Span {
  start: number;
  end: number;
  kind: string;
}

const ASSIGNS = String.raw`\\?["']?[ \t]{0,8}(?:[:=]|:=|=>)[ \t]{0,8}\\?["']?`;
/** Slashes can break this value into short runs, but its name is a long one. */
const AWS_KEY = new RegExp(`(?<=secret_access_key)(?:${ASSIGNS}| )([A-Za-z\\d+/]{40,})`, "iy");
const DISCORD_WEBHOOK = /(?<=\/api\/webhooks\/\d{17,20}\/)([\w-]{60,})/y;
const SLACK_WEBHOOK = /(?<=hooks\.slack\.com\/services\/\w{9,11}\/B\w{8,10}\/)(\w{23,})/y;
const AFTER_COLOUR = /\d{0,3}m/y;
const CLOUD_KEY = new RegExp(
  `(?<=SecretAccess|Account|SharedAccess)Key${ASSIGNS}([A-Za-z\\d+/]{40,}={0,2})`,
  "y",
);
/** A password may have an `@` of its own, so the last one ends it. */
const LOGIN = /:(?:\\?\/){2}[^\0- :/?#"<>[\]\\]{0,128}:([^\0- /"<>[\]\\`]{1,256})@(?=[\w[$%{-])/g;
/** Logins that are not a URL's `user:password@`: curl's, and that of Go's driver for MySQL. */
const CURL_LOGIN = / (?:-u ?|--user[ =])["']?[\w.@-]{1,64}:([^\0- "'`\\[]{6,256})/g;
const DSN_LOGIN = /(?<=\w:([^\0- "'`:[\]]{1,128}))@tcp\(/g;
/** Base64 that was put in a URL unescaped. A port and a path would start with digits. */
const SLASHED_LOGIN =
  /:\/\/[\w.-]{1,64}:(?!\d{1,5}\/)([A-Za-z\d+]{0,128}\/[A-Za-z\d+/]{0,128}={0,2})@/g;

/** In no order, and possibly overlapping. */
export function findCredentials(text: string): Span[] {
  const spans = findUrlPasswords(text);
  const low = lowBytesOf(text);
  const runs = longRuns(text, low);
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
  findLogins(text, spans);
  findNamedValues(text, low, spans);
  return spans;
}

function findLogins(text: string, spans: Span[]): void {
  const add = (password = "", end: number) => {
    if (!isStandIn(password)) spans.push({ start: end - password.length, end, kind: "secret" });
  };
  if (text.includes("@")) {
    for (const { 0: login, 1: password = "", index } of text.matchAll(SLASHED_LOGIN))
      if (looksRandom(password)) add(password, index + login.length - 1);
  }
  if (text.includes("@tcp("))
    for (const match of text.matchAll(DSN_LOGIN)) add(match[1], match.index);
  // A search is as quick as its first character is rare.
  if (!text.includes("-u") || !text.includes("curl ")) return;
  for (const match of text.matchAll(CURL_LOGIN)) {
    // Other programs take a user and a group in the same way.
    const command = text.slice(Math.max(match.index - 400, 0), match.index + 1);
    if (/curl (?:[^\n|;]|\\\n)*$/.test(command)) add(match[1], match.index + match[0].length);
  }
}

/** In order. */
export function findUrlPasswords(text: string): Span[] {
  const spans: Span[] = [];
  if (!text.includes("@")) return spans;
  LOGIN.lastIndex = 0;
  for (let match; (match = LOGIN.exec(text));) {
    const [, password] = match;
    // After a port, the `@` is in a query or in whatever follows the URL.
    if (!password || isStandIn(password) || /^\d+[?#,;')]/.test(password)) continue;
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
      addTail(spans, matchAt(SLACK_WEBHOOK, text, start), "slack-webhook");
    const isUser = text[end] === "@" && text.endsWith("://", start);
    if (isUser && looksRandom(text.slice(start, end)))
      spans.push({ start, end, kind: "url-password" });
    if (end - start >= 60) addTail(spans, matchAt(DISCORD_WEBHOOK, text, start), "discord-webhook");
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
