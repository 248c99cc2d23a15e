/** The SDK's items as JSON. What JSON would lose becomes an object that is tagged with `$`. */

import { deserialize, serialize } from "node:v8";
import { ReverieError } from "../../base/errors.ts";
import { checkShape } from "../../base/json.ts";
import { MOST } from "../../base/limits.ts";
import { isObject, type Json, type JsonObject } from "../../sessions/events.ts";

function toJson(value: unknown): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value) && !Object.is(value, -0)) return value;
  if (value === undefined) return { $: "undefined" };
  if (value instanceof URL) return { $: "url", value: value.href };
  if (Array.isArray(value)) return Array.from(value, (item) => toJson(item));
  if (Object.prototype.toString.call(value) === "[object Object]") {
    const fields = Object.entries(value).map(([key, item]): [string, Json] => [key, toJson(item)]);
    return Object.hasOwn(value, "$") ? { $: "object", value: fields } : Object.fromEntries(fields);
  }
  try {
    return { $: "v8", value: serialize(value).toString("base64") };
  } catch {
    throw unstorable(`holds a value of type ${typeof value} that cannot be copied`);
  }
}

export function fromJson(json: Json): unknown {
  if (Array.isArray(json)) return json.map(fromJson);
  if (!isObject(json)) return json;
  if (json.$ === "undefined") return undefined;
  if (json.$ === "url") return new URL(json.value as string);
  // The copy gives bytes a buffer of their own.
  if (json.$ === "v8")
    return deserialize(new Uint8Array(Buffer.from(json.value as string, "base64")));
  const fields = json.$ === "object" ? (json.value as [string, Json][]) : Object.entries(json);
  return Object.fromEntries(fields.map(([key, item]) => [key, fromJson(item)]));
}

function unstorable(why: string): ReverieError {
  return new ReverieError("INVALID_INPUT", `An item ${why}.`, {
    hint: "Store only data in items.",
  });
}

export function parseItems(items: unknown): JsonObject[] {
  if (Array.isArray(items) && items.every(isObject))
    return items.map((item) => {
      checkShape(item, "An item", MOST.valueLevels);
      return toJson(item) as JsonObject;
    });
  throw new ReverieError("INVALID_INPUT", "The items are not a list of objects.", {
    hint: "Give an array of the SDK's input items.",
  });
}

/** For the transcript, which leaves out what is tagged. */
export function asPlainJson(item: JsonObject): JsonObject {
  const plain = (_: string, value: unknown) => {
    if (!isObject(value) || value.$ === undefined) return value;
    return value.$ === "object" ? Object.fromEntries(value.value as [string, Json][]) : undefined;
  };
  return JSON.parse(JSON.stringify(item, plain)) as JsonObject;
}
