/** How a file's bytes are put to a model as text, and how its text goes back. */

import { isUtf8 } from "node:buffer";
import type { Redactor } from "../../../secrets/redactor.ts";

const BINARY_SNIFF_BYTES = 8000;

export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, BINARY_SNIFF_BYTES).includes(0);
}

/** Latin-1 gives each byte back as it was, so it serves for any encoding that is not UTF-8 at all. */
export function encodingOf(bytes: Buffer): "utf8" | "latin1" {
  const isUnicode = isUtf8(bytes) || isBinary(bytes) || /[\x80-\ufffc]/.test(bytes.toString());
  return isUnicode ? "utf8" : "latin1";
}

/** The bytes of `text` in `encoding`, unless that lacks one of its characters. */
export function encode(text: string, encoding: "utf8" | "latin1"): Buffer | undefined {
  if (encoding === "latin1" && /[\u0100-\uffff]/.test(text)) return undefined;
  return Buffer.from(text, encoding);
}

export function shownText(bytes: Buffer, redactor: Redactor): string {
  return redactor.text(bytes.toString(encodingOf(bytes)));
}
