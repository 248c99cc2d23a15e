import { refuse, tooDeep } from "../base/json.ts";
import { MOST } from "../base/limits.ts";
import { MAY_NAME_SECRET, SHORTEST_NAMED } from "./named.ts";
import { findCredentials, findUrlPasswords, type Span } from "./scan.ts";

/** Anything shorter is a stand-in, such as local servers take, and would match innocent text. */
export const SHORTEST_SECRET = 12;
const SHORTEST_FIND = "a://:b@c".length;
const PLACEHOLDER = /\[redacted:[a-z\d-]+\]/;
/** A replacement can lay bare a token that was joined to the secret before it. */
const MOST_PASSES = 4;
/** Much is redacted before it is checked, and may contain itself. Callers wrap what they have read. */
const DEEPEST = MOST.textLevels + 10;

/** All that another thread needs to redact alike. */
export interface RedactorSetup {
  recognises: boolean;
  known: readonly string[];
}

/**
 * Replaces secrets with `[redacted:<kind>]`. It is deterministic, redacting twice changes nothing,
 * and a value without secrets comes back as the very same value.
 */
export class Redactor {
  readonly #recognises: boolean | (() => boolean);
  readonly #known = new Set<string>();
  /** Of the known secrets: as they are, in JSON, in a URL, and as bytes read one to a character. */
  #spellings: string[] = [];

  /** A function as `recognises` is asked only when a credential has been found. */
  constructor({
    recognises = true,
    known = [],
  }: {
    recognises?: boolean | (() => boolean) | undefined;
    known?: readonly (string | undefined)[] | undefined;
  } = {}) {
    this.#recognises = recognises;
    this.learn(known);
  }

  get setup(): RedactorSetup {
    return { recognises: this.#isRecognising(), known: [...this.#known] };
  }

  /** These are redacted from now on, even if recognition is off. */
  learn(secrets: readonly (string | undefined)[]): void {
    for (const given of secrets) {
      const secret = given?.trim() ?? "";
      if (secret.length < SHORTEST_SECRET || this.#known.has(secret)) continue;
      this.#known.add(secret);
      const bytes = Buffer.from(secret);
      const inJson = JSON.stringify(secret).slice(1, -1);
      const forms = [
        secret,
        inJson,
        encodeURIComponent(bytes.toString()),
        bytes.toString("latin1"),
      ];
      this.#spellings = [...new Set([...this.#spellings, ...forms])];
    }
  }

  /** Another one, which knows `secrets` too. */
  with(secrets: readonly string[], recognises = this.#recognises): Redactor {
    return new Redactor({ recognises, known: [...this.#known, ...secrets] });
  }

  /** In order, and none overlapping. */
  find(text: string): Span[] {
    let spans = this.#recognises === false ? [] : findCredentials(text);
    if (spans.length > 0 && !this.#isRecognising()) spans = [];
    for (const secret of this.#spellings) {
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
        const end = at + secret.length;
        if (!isInPlaceholder(text, at, end)) spans.push({ start: at, end, kind: "known-secret" });
      }
    }
    return spans.length > 1 ? joined(spans) : spans;
  }

  text(text: string): string {
    for (let pass = 0; pass < MOST_PASSES && text.length >= SHORTEST_FIND; pass++) {
      const spans = this.find(text);
      if (spans.length === 0) break;
      text = replaceSpans(text, spans);
    }
    return text;
  }

  /** Every string in plain data, keys included. `name` is the key that `value` is under. */
  data<T>(value: T, name = "", depth = 0): T {
    if (typeof value === "string") return this.#field(value, name) as T;
    if (typeof value !== "object" || value === null) return value;
    if (depth > DEEPEST) refuse("A value", tooDeep(MOST.textLevels));
    if (Array.isArray(value))
      return mapped(value as unknown[], (item) => this.data(item, "", depth + 1)) as T;
    let changes: Map<string, [string, unknown]> | undefined;
    for (const key of Object.keys(value)) {
      const item = (value as Record<string, unknown>)[key];
      const shownKey = key.length < SHORTEST_SECRET ? key : this.text(key);
      const shown = this.data(item, key, depth + 1);
      if (shownKey !== key || !Object.is(shown, item))
        (changes ??= new Map()).set(key, [shownKey, shown]);
    }
    if (!changes) return value;
    const entries = Object.entries(value).map((entry) => changes.get(entry[0]) ?? entry);
    return Object.fromEntries(entries) as T;
  }

  /** A field's name tells as much of its value as a variable's does in text. */
  #field(value: string, name: string): string {
    const shown = this.text(value);
    if (value.length < SHORTEST_NAMED || !MAY_NAME_SECRET.test(name)) return shown;
    const label = `${name}="`;
    const named = this.text(label + shown);
    return named.startsWith(label) ? named.slice(label.length) : shown;
  }

  #isRecognising(): boolean {
    return typeof this.#recognises === "function" ? this.#recognises() : this.#recognises;
  }
}

export function placeholderFor({ kind }: Span): string {
  return `[redacted:${kind}]`;
}

export function placeholderIn(text: string): string | undefined {
  return PLACEHOLDER.exec(text)?.[0];
}

/** Whether two texts could be one, as redacted by stores that know different secrets. */
export function differOnlyInSecrets(one: string, other: string): boolean {
  if (!PLACEHOLDER.test(one) && !PLACEHOLDER.test(other)) return one === other;
  const wordsOf = (text: string) => text.split(/(\\.|[ "])/);
  const [words, others] = [wordsOf(one), wordsOf(other)];
  const isAlike = (word: string, at: number) =>
    word === others[at] || PLACEHOLDER.test(`${word} ${others[at]}`);
  return words.length === others.length && words.every(isAlike);
}

export function replaceSpans(text: string, spans: readonly Span[], by = placeholderFor): string {
  let [result, taken] = ["", 0];
  for (const span of spans) {
    result += text.slice(taken, span.start) + by(span);
    taken = span.end;
  }
  return result + text.slice(taken);
}

/**
 * For text whose digest is stored. A password, unlike a token, can be guessed, and a digest would
 * confirm the guess. No setting changes this, since digests must be the same everywhere.
 */
export function withoutPasswords(text: string): string {
  const spans = findUrlPasswords(text);
  return spans.length === 0 ? text : replaceSpans(text, spans);
}

/** As `map`, but `items` itself if none changes. */
export function mapped<T>(items: T[], change: (item: T) => T): T[] {
  let result = items;
  for (let at = 0; at < items.length; at++) {
    const changed = change(items[at] as T);
    if (Object.is(changed, items[at])) continue;
    if (result === items) result = [...items];
    result[at] = changed;
  }
  return result;
}

function isInPlaceholder(text: string, start: number, end: number): boolean {
  const before = /\[[a-z\d:-]*$/.exec(text.slice(Math.max(start - 32, 0), start + 1))?.[0];
  if (!before) return false;
  const opening = start + 1 - before.length;
  const found = PLACEHOLDER.exec(text.slice(opening, opening + 32));
  return found?.index === 0 && end <= opening + found[0].length;
}

function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push(span);
  }
  return result;
}
