/** Reads the values that all formats have. Nothing in a source is taken to have the right type. */

import { hash } from "node:crypto";
import { withoutPasswords } from "../secrets/redactor.ts";
import type { ImageBlock, Json, JsonObject } from "../sessions/events.ts";
import type { Item } from "./importer.ts";

export type Fields = Record<string, Json | undefined>;

const YEAR_10000 = Date.UTC(10000, 0);

export function isCount(value: Json | undefined): value is number {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}

/** `value`, if it is a string that is not empty. */
export function textIn(value: Json | undefined): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Reads ISO 8601 with a zone, or milliseconds since the epoch, if a commit can carry that time. */
export function parseTime(value: unknown): number | undefined {
  const isIso =
    typeof value === "string" && /^\d{4}-\d\d-\d\d[T ].*(Z|[+-]\d\d:?\d\d)$/.test(value);
  const time = isIso ? Date.parse(value) : value;
  return typeof time === "number" && time >= 0 && time < YEAR_10000 ? Math.floor(time) : undefined;
}

/** Images are stored as bytes, which would lose anything that is not base64. */
export function imageOf(media_type: Json | undefined, data: Json | undefined) {
  if (typeof media_type !== "string" || typeof data !== "string" || data === "") return undefined;
  const image: ImageBlock = { type: "image", media_type, data };
  return Buffer.from(data, "base64").toString("base64") === data ? image : undefined;
}

export function imageAt(dataUrl: Json | undefined): ImageBlock | undefined {
  if (typeof dataUrl !== "string") return undefined;
  const head = /^data:(image\/[\w.+-]+);base64,/.exec(dataUrl);
  return head ? imageOf(head[1], dataUrl.slice(head[0].length)) : undefined;
}

/** An origin for a record that has no id of its own. Spacing and the order of keys do not count, nor do passwords in URLs. */
export function digestOf(value: unknown): string {
  // These are 72 bits. A longer slice would keep the whole digest in memory.
  return hash("sha256", spelled(value), "base64url").slice(0, 12);
}

/** Unlike JSON it gives the length of a string, which costs far less than escaping it. */
function spelled(value: unknown): string {
  if (typeof value === "string") {
    const text = withoutPasswords(value);
    return `${text.length}"${text}`;
  }
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null) + ",";
  let text = Array.isArray(value) ? "[" : "{";
  if (Array.isArray(value)) for (const item of value) text += spelled(item);
  else {
    for (const key of Object.keys(value).sort()) {
      const item = (value as Fields)[key];
      if (item !== undefined) text += spelled(key) + spelled(item);
    }
  }
  return `${text};`;
}

/** Gives a function that tells equal origins apart, by numbering their repeats. */
export function numberingRepeats(): (origin: string) => string {
  const repeats = new Map<string, number>();
  return (origin) => {
    const repeat = repeats.get(origin) ?? 0;
    repeats.set(origin, repeat + 1);
    return repeat === 0 ? origin : `${origin}-${repeat}`;
  };
}

export function injected(kind: string, text: string): Item {
  return { type: "injected", kind, content: [{ type: "text", text }] };
}

/** `items`, then a foreign record of the fields that did not go into them, if there are any. */
export function withRest(items: Item[], rest: Fields): Item[] {
  const record = unlessEmpty(rest);
  return record ? [...items, { type: "foreign", record }] : items;
}

export function unlessEmpty(fields: Fields): JsonObject | undefined {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  return present.length > 0 ? (Object.fromEntries(present) as JsonObject) : undefined;
}
