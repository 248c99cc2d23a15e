/** The text that is to go, in each form that it may be stored in. */

import { ReverieError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { Span } from "../../store/tombstones.ts";
import { PURGED, wordsOfHandle } from "../marker.ts";

/** JSON in a string of JSON in a line of JSON. */
const DEEPEST_ESCAPE = 3;
const LONGEST_TEXT = 1 << 20;
/** A shorter start of the text, where a line was cut, is more likely chance than a leak. */
const SHORTEST_PART = 6;
/** The marker and what follows it can spell the text again. */
const MOST_ROUNDS = 8;
const OBJECT_ID = /(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])/g;

const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
const asBytes = (text: string) => Buffer.from(text).toString("latin1");
/** As Python writes JSON. */
const inAscii = (text: string) =>
  escaped(text).replace(
    /[^\0-\x7e]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function escapings(text: string): string[] {
  const forms = [text];
  for (let form = text; forms.length <= DEEPEST_ESCAPE;) forms.push((form = escaped(form)));
  return forms;
}

/** Its fields are private, so that printing it shows nothing of the text. */
export class Needle {
  readonly #text: string;
  readonly #flat: string;
  /** Longest first, since one form may hold another. */
  readonly #forms: string[];
  readonly #bytes: Buffer[];

  /** Why `text` cannot be purged, if that is plain from the text alone. */
  static objection(text: string): string | undefined {
    if (text.trim() === "") return "The text to purge is empty.";
    if (text.length > LONGEST_TEXT) return "The text to purge is over a million characters.";
    if (Buffer.from(text).toString() !== text) return "The text to purge is not valid Unicode.";
    if (PURGED.repeat(2).includes(text) || text.includes(PURGED))
      return "The text to purge overlaps the marker that would replace it.";
    return undefined;
  }

  /** What `bytes` have at a span that {@link locate} gave, if that could be purged. */
  static at(bytes: Buffer, { start, length, escapes }: Span): Needle | undefined {
    if (bytes.length < start + length) return undefined;
    let text = bytes.toString("utf8", start, start + length);
    try {
      for (let left = escapes; left > 0; left--) text = JSON.parse(`"${text}"`) as string;
    } catch {
      // Something else is there.
      return undefined;
    }
    return Needle.objection(text) ? undefined : new Needle(text);
  }

  constructor(text: string) {
    const objection = Needle.objection(text);
    if (objection) {
      throw new ReverieError("INVALID_INPUT", objection, {
        hint: "Give the whole secret or phrase, exactly as it was written.",
      });
    }
    const unix = text.replaceAll("\r\n", "\n");
    const spellings = [text, unix, unix.replaceAll("\n", "\r\n"), inAscii(text), asBytes(text)];
    this.#text = text;
    this.#flat = oneLine(text, Infinity);
    this.#forms = [...new Set(spellings.flatMap(escapings))].sort((a, b) => b.length - a.length);
    this.#bytes = this.#forms.map((form) => Buffer.from(form));
  }

  /** The most bytes that one occurrence can take. */
  get reach(): number {
    return Math.max(...this.#bytes.map(({ length }) => length));
  }

  isIn(bytes: Buffer): boolean {
    return this.#bytes.some((form) => bytes.includes(form));
  }

  /** As {@link isIn}, but digits that an object id has by chance do not count. */
  remainsIn(bytes: Buffer): boolean {
    if (!this.isIn(bytes)) return false;
    if (this.#text.length >= 40) return true;
    return this.isIn(Buffer.from(bytes.toString("latin1").replace(OBJECT_ID, "\0"), "latin1"));
  }

  /** Where `bytes` hold the text, and how many times it is escaped there. */
  locate(bytes: Buffer): Span | undefined {
    for (const [escapes, form] of escapings(this.#text).entries()) {
      const start = bytes.indexOf(form);
      if (start >= 0) return { start, length: Buffer.byteLength(form), escapes };
    }
    return undefined;
  }

  scrub(value: string): string {
    return replaceEach(value, this.#forms, PURGED);
  }

  /** For text that may be derived from other text: put on one line, or cut short with `…`. */
  scrubDerived(value: string): string {
    const whole = replaceEach(this.scrub(value), this.#flat === "" ? [] : [this.#flat], PURGED);
    if (!whole.includes("…")) return whole;
    const pieces = whole.split(/(\n\[…\]\n|…)/);
    return pieces
      .map((piece, at) => {
        if (at % 2 === 1) return piece;
        const rest = pieces[at - 1]?.startsWith("\n") ? this.#withoutEnd(piece) : piece;
        return at < pieces.length - 1 ? this.#withoutStart(rest) : rest;
      })
      .join("");
  }

  scrubBytes(bytes: Buffer): Buffer {
    if (!this.isIn(bytes)) return bytes;
    return Buffer.from(
      replaceEach(bytes.toString("latin1"), this.#forms.map(asBytes), PURGED),
      "latin1",
    );
  }

  /** Overwrites it with as many stars, for binary formats that count their bytes. */
  mask(bytes: Buffer): Buffer {
    const encodings = ["utf8", "utf16le", ...(/^[\0-\xff]*$/.test(this.#text) ? ["latin1"] : [])];
    let masked = bytes;
    for (const encoding of encodings as BufferEncoding[]) {
      for (const form of this.#forms.map((text) => Buffer.from(text, encoding))) {
        for (let at = masked.indexOf(form); at >= 0; at = masked.indexOf(form, at + form.length)) {
          if (masked === bytes) masked = Buffer.from(bytes);
          masked.fill("*", at, at + form.length, encoding);
        }
      }
    }
    return masked;
  }

  /** Whether a handle gives the text away. One word is enough if it was made from the text. */
  showsIn(handle: string, label: string): boolean {
    const lower = this.#text.toLowerCase();
    const words: string[] = lower.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    const own = wordsOfHandle(handle).split("-");
    if (handle.includes(lower) || (words.length > 1 && own.join() === words.join())) return true;
    return this.scrubDerived(label) !== label && own.some((word) => words.includes(word));
  }

  /** `piece` less any start of the text that it ends with. */
  #withoutStart(piece: string): string {
    for (const form of [this.#text, this.#flat]) {
      const first = form.slice(0, SHORTEST_PART);
      if (first.length < SHORTEST_PART) continue;
      for (let at = piece.indexOf(first); at >= 0; at = piece.indexOf(first, at + 1))
        if (form.startsWith(piece.slice(at))) return piece.slice(0, at) + PURGED;
    }
    return piece;
  }

  #withoutEnd(piece: string): string {
    for (let end = Math.min(piece.length, this.#text.length); end >= SHORTEST_PART; end--)
      if (this.#text.endsWith(piece.slice(0, end))) return PURGED + piece.slice(end);
    return piece;
  }
}

function replaceEach(value: string, forms: readonly string[], marker: string): string {
  let result = value;
  for (let round = 0, before; result !== before && round < MOST_ROUNDS; round++) {
    before = result;
    for (const form of forms) result = result.replaceAll(form, marker);
  }
  return result;
}
