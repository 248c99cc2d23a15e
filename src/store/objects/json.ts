import { ExcessError, parseJson } from "../../base/json.ts";
import { damaged, type ObjectWriter, type Oid } from "./object.ts";

/** Up to this many keys, sorting by insertion is quicker than `sort`. */
const FEW_KEYS = 16;

/** One line of JSON with sorted keys, so that equal values are equal bytes. */
export function jsonLine(value: unknown): string {
  return `${JSON.stringify(withSortedKeys(value))}\n`;
}

export function writeJson(writer: ObjectWriter, value: unknown): Oid {
  return writer.write("blob", Buffer.from(jsonLine(value)));
}

/** Parses JSON that the store holds. Its hash was checked, so it is what its writer wrote. */
export function parseStored(json: Buffer | string): unknown {
  try {
    return parseJson(json.toString());
  } catch (error) {
    if (error instanceof ExcessError) throw damaged(`the JSON of a file ${error.reason}`);
    throw damaged("a file that should hold JSON does not", error);
  }
}

/** A copy that lists its keys in order, which lets one native call write all of it. */
function withSortedKeys(given: unknown): unknown {
  if (typeof given !== "object" || given === null) return given;
  const { toJSON } = given as { toJSON?: unknown };
  const value: unknown = typeof toJSON === "function" ? toJSON.call(given) : given;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);

  const keys = sortedKeys(value);
  const isOrdinary = keys.every(keepsItsPlace);
  const copy = (isOrdinary ? {} : Object.create(null)) as Record<string, unknown>;
  for (const key of keys) copy[key] = withSortedKeys((value as Record<string, unknown>)[key]);
  return isOrdinary ? copy : new Proxy(copy, { ownKeys: () => keys });
}

/** An object lists its integer keys first, by value, and takes `__proto__` for its prototype. */
function keepsItsPlace(key: string): boolean {
  const first = key.charCodeAt(0);
  return (first > 0x39 || first < 0x30) && key !== "__proto__";
}

function sortedKeys(value: object): string[] {
  const keys = Object.keys(value);
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}
