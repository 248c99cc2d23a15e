/**
 * Takes the text out of parsed JSON. Only values that hold someone's words change, so no text can
 * damage the format. Each function gives back the very value that it was given if nothing changed.
 */

import { isObject, type Json } from "../../sessions/events.ts";
import type { Needle } from "./needle.ts";

/** The fields of reverie's own records that hold words, names or paths. */
const WORDS = new Set(
  `agent content contested cwd description error failed folders host instruction label model name
   note objective output path paths prompt purged remote root speaker subfolder summary text title
   url`.split(/\s+/),
);
/** These hold any JSON, of which reverie reads nothing. */
const FREE = new Set(["input", "record"]);
/** What frameworks tell their items apart by. */
const TAGS = new Set(["$", "type", "role", "status"]);
const BASE64 = /^(data:[^,]{0,100};base64,)?([A-Za-z\d+/]+={0,2})$/;

type Change = (value: Json, key: string) => Json;

/** Changes the members of an array or object. An array's items count as being under `key`. */
export function mapMembers(value: Json, key: string, change: Change): Json {
  if (Array.isArray(value)) {
    const items = value.map((item) => change(item, key));
    return items.every((item, at) => item === value[at]) ? value : items;
  }
  if (!isObject(value)) return value;
  const fields = Object.entries(value).map(([name, item]) => [name, change(item, name)] as const);
  return fields.every(([name, item]) => item === value[name]) ? value : Object.fromEntries(fields);
}

export function scrubRecord(
  record: Json,
  scrub: (text: string) => string,
  handles: ReadonlyMap<string, string>,
): Json {
  const change: Change = (value, key) => {
    if (FREE.has(key)) return scrubFree(value, scrub);
    if (key === "grants" && Array.isArray(value)) {
      // What is left of a rule might allow something else.
      const kept = value.filter((rule) => scrubFree(rule, scrub) === rule);
      return kept.length === value.length ? value : kept;
    }
    // A goal's reason is always someone's words, however few.
    if (key === "goal")
      return mapMembers(value, key, (one, name) => change(one, name === "reason" ? "text" : name));
    if (typeof value !== "string") return mapMembers(value, key, change);
    if (key === "handle") return handles.get(value) ?? value;
    // A reason is either a sentence or one of a few codes. A checkout's id is the key of its path.
    const isWords =
      WORDS.has(key) || (key === "reason" && value.includes(" ")) || key.startsWith("chk_");
    return isWords ? scrub(value) : value;
  };
  return change(record, "");
}

/** Keys and numbers too. */
export function scrubFree(value: Json, scrub: (text: string) => string): Json {
  if (typeof value === "string") return scrub(value);
  if (typeof value === "number") {
    const digits = scrub(String(value));
    return digits === String(value) ? value : digits;
  }
  const inner = mapMembers(value, "", (member) => scrubFree(member, scrub));
  if (!isObject(inner) || Object.keys(inner).every((key) => scrub(key) === key)) return inner;
  return Object.fromEntries(Object.entries(inner).map(([key, item]) => [scrub(key), item]));
}

/** A framework must still be able to read it, so keys and tags stay, and bytes keep their length. */
export function scrubForeign(value: Json, needle: Needle, key = ""): Json {
  if (typeof value !== "string")
    return mapMembers(value, key, (member, name) => scrubForeign(member, needle, name));
  if (TAGS.has(key) && /^\w+$/.test(value)) return value;
  const [, prefix = "", base64] = (value.length >= 8 && BASE64.exec(value)) || [];
  const bytes = base64 === undefined ? undefined : Buffer.from(base64, "base64");
  const masked = bytes && needle.mask(bytes);
  return needle.scrub(masked && masked !== bytes ? prefix + masked.toString("base64") : value);
}
