/**
 * Credentials that only their name gives away, as in `.env` files, YAML, JSON, headers, flags and
 * connection strings. Code has the same names, so the less a name tells, the more its value must.
 */

import type { LowBytes } from "./low-bytes.ts";
import type { Span } from "./scan.ts";
import { isExample, looksChosen, looksRandom } from "./values.ts";
import { WordFilter } from "./word-filter.ts";

export const SHORTEST_NAMED = 8;
const SHORTEST_KEY = 16;

/** Each starts with three plain letters, which is what the filter looks for. */
const ENDINGS = [
  "key(?:_base|-data)?",
  "secret",
  "token",
  "pass(?:w(?:or)?d|phrase)?",
  "pwd",
  "auth(?:orization)?",
  "bearer",
  "sig",
];
const ENDING = ENDINGS.join("|");
let endings: WordFilter | undefined;
const QUOTE = String.raw`\\{0,3}["'\x60]`;
const ASSIGNS = String.raw`(?:${QUOTE}\]?|: str(?:ing)?)?[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}`;
/** Kubernetes gives a value on the line after its name. XML, flags and `.netrc` have no sign. */
const JOINS = String.raw`${ASSIGNS}|\r?\n {1,32}value: |[> ]`;
const IN_VALUE = String.raw`[^\0- "'\x60\\]`;
const NAMING = new RegExp(
  `(${ENDING})(${JOINS})(${QUOTE})?(?:(?:Basic|token) |base64:)?(?=${IN_VALUE}{${SHORTEST_NAMED}})`,
  "iy",
);
export const MAY_NAME_SECRET = new RegExp(`(?:${ENDING})$`, "i");

/** Only so much is looked at before a value is known to be a secret, which keeps the time linear. */
const JUDGED = 128;
const QUOTED_VALUE = new RegExp(`^${IN_VALUE}*`);
const BARE_VALUE = new RegExp(String.raw`^(?:(?![;,]|&&|&[\w-]{1,32}=|</)${IN_VALUE})*`);
const NAME_BEFORE = /(?<=([\w-]{0,48}))/y;

const PASSWORD = /(?:passw(?:or)?d|passphrase|[_-]pass)$|^pwd$|_pwd$/i;
const KEY =
  /(?:(?:api|secret|access|private|master|encryption|signing|subscription)[_-]?key(?:_base)?|client-key-data|secret|token|(?:^|_)auth|authorization|^bearer|^sig)$/i;
const VARIABLE = /^[A-Z][A-Z\d_]*$/;
const NO_SECRET =
  /(?:public|publishable|gpg|cache|idempotency|partition|page|next|continuation|sync|cancel)[_-]?(?:key|token)$/i;
/** A variable, a template, a path, a URL, a mask, or what is redacted already. */
const REFERENCE =
  /^(?:[$<{[(]|%[({\w]+[%)}]|[.~]{1,2}\/|\/[a-z]{3,}\/)|:\/\/|[$#]\{|\*{3}|\.{3}|\[redacted:/;
const EXPRESSION = /^[!\w$]+(?:[?!]?\.[A-Za-z_$]|[([<]|->|::)/;

export function findNamedValues(text: string, low: LowBytes, spans: Span[]): void {
  let done = 0;
  for (const at of (endings ??= new WordFilter(ENDINGS)).startsIn(low)) {
    if (at < done) continue;
    NAMING.lastIndex = at;
    const match = NAMING.exec(text);
    if (!match) continue;
    const [, ending = "", join = "", quote] = match;
    const start = (done = NAMING.lastIndex);
    NAME_BEFORE.lastIndex = match.index;
    const name = (NAME_BEFORE.exec(text)?.[1] ?? "") + ending;
    if (!namesSecret(name)) continue;
    const isQuoted = quote !== undefined;
    const opening = valueIn(text.slice(start, start + JUDGED), isQuoted);
    if (!isSecret(name, join, opening, isQuoted)) continue;
    const value = valueIn(text.slice(start), isQuoted);
    done = start + value.length;
    if (!isExample(value)) spans.push({ start, end: done, kind: "secret" });
  }
}

function valueIn(text: string, isQuoted: boolean): string {
  const value = (isQuoted ? QUOTED_VALUE : BARE_VALUE).exec(text)?.[0] ?? "";
  return isQuoted ? value : value.replace(/[.:)\]}]{1,4}$/, "");
}

function namesSecret(name: string): boolean {
  if (PASSWORD.test(name)) return true;
  return (KEY.test(name) || /[A-Z]_KEY$/.test(name)) && !NO_SECRET.test(name);
}

function isSecret(name: string, join: string, value: string, isQuoted: boolean): boolean {
  if (value.length < SHORTEST_NAMED || REFERENCE.test(value)) return false;
  if (name === "PWD" && /^(?:\/|[A-Z]:)/.test(value)) return false;
  const head = isQuoted ? undefined : EXPRESSION.exec(value)?.[0];
  if (head && (head.length < SHORTEST_KEY || !looksRandom(head))) return false;
  // In prose, any word may follow such a name.
  if (join === " " && !/^(?:--|bearer$|password$)/i.test(name) && !VARIABLE.test(name))
    return false;
  if (value.length >= SHORTEST_KEY && looksRandom(value)) return true;
  if (!PASSWORD.test(name) || !looksChosen(value)) return false;
  if (join === " " && !name.startsWith("--")) return false;
  // Elsewhere a bare word may be a variable or a type, such as `Uint8Array`.
  return isQuoted || VARIABLE.test(name) || /[!#%&*@^]|\d[A-Za-z]+\d/.test(value);
}
