/** Keeps a model from destroying the parts of a file that it was not shown. */

import { isUtf8 } from "node:buffer";
import { placeholderIn, type Redactor } from "../../../secrets/redactor.ts";
import type { Span } from "../../../secrets/scan.ts";
import { refusal } from "../tool.ts";

const WAY_ON =
  "Nothing was written. Use edit_file on the text before or after the mark, with the mark in " +
  "neither `old` nor `new`. If the secret itself must change, ask the user.";

/** The secrets of one version of a file. Positions count bytes. */
export class HiddenParts {
  readonly #name: string;
  readonly #bytes: Buffer;
  readonly #text: string;
  readonly #spans: Span[];

  constructor(name: string, bytes: Buffer, redactor: Redactor) {
    this.#name = name;
    this.#bytes = bytes;
    this.#text = bytes.toString("latin1");
    this.#spans = redactor.find(this.#text);
  }

  /**
   * Where `old`, as bytes, occurs. An occurrence within or partly within a secret does not count:
   * the model cannot have meant it, and could otherwise spell the secret out by guessing.
   */
  placesOf(old: string): number[] {
    const places: number[] = [];
    let next = 0;
    for (let at = this.#text.indexOf(old); at >= 0; at = this.#text.indexOf(old, at + 1)) {
      while ((this.#spans[next]?.end ?? Infinity) <= at) next++;
      if (!this.#splits(at, next) && !this.#splits(at + old.length, next)) places.push(at);
    }
    return places;
  }

  /** For an `old` that was not found. */
  refuseIfQuoted(old: string): void {
    const mark = placeholderIn(old);
    if (mark && this.#spans.length > 0) throw this.#refusal(mark);
  }

  /** Refuses `after` if the model's `text` has a mark, and what a mark stood for is gone. */
  refuseIfLost(text: string, after: Buffer): void {
    const mark = placeholderIn(text);
    if (!mark) return;
    let from = 0;
    for (const { start, end } of this.#spans) {
      const at = after.indexOf(this.#bytes.subarray(start, end), from);
      if (at < 0) throw this.#refusal(mark);
      from = at + end - start;
    }
  }

  refuseIfUndecoded(text: string): void {
    if (!text.includes("\ufffd") || isUtf8(this.#bytes)) return;
    throw refusal(
      `\ufffd stands for a part of ${this.#name} that you were not shown, and which would be lost. Use edit_file.`,
    );
  }

  /** Whether `position` is inside a secret, looking from the one numbered `first`. */
  #splits(position: number, first: number): boolean {
    for (let span; (span = this.#spans[first++]) && span.start < position;)
      if (position < span.end) return true;
    return false;
  }

  #refusal(mark: string) {
    return refusal(
      `${mark} stands for a secret in ${this.#name} that you were not shown, and which would be lost. ${WAY_ON}`,
    );
  }
}

/** What a model must be told once it has written `text`, lest it think that it copied a secret. */
export function noteOnMarks(text: string): string {
  const mark = placeholderIn(text);
  return mark ? ` ${mark} was written as that very text, not as a secret that it stands for.` : "";
}
