import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import type { SerializerProtocol } from "@langchain/langgraph-checkpoint";
import { checkShape, parseJson } from "../../base/json.ts";
import { MOST } from "../../base/limits.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { Json } from "../../sessions/events.ts";
import type { ObjectReader } from "../../store/objects/object.ts";
import { unpack } from "../packed.ts";
import { redactStored } from "../redaction.ts";
import { copyOf, isPlain, isTransparent, isUnchanged } from "./snapshots.ts";
import { rowsOf, type Dump, type Dumped, type Held, type Row } from "./tables.ts";

/** A value that serialises as `dump`. Nobody else holds `snapshot`. */
interface Known {
  dump: Dump;
  snapshot: unknown;
}

/** Deep enough for a list in the state that a `Send` carries. */
const DEEPEST_LIST = 4;

/** Takes values apart and puts them together, and asks the serializer once about each part. */
export class Values {
  readonly #serde: SerializerProtocol;
  readonly #reader: ObjectReader;
  /** A custom serializer may hide or change an object's fields, so it gets objects whole. */
  readonly #opensObjects: boolean;
  readonly #redactor: Redactor | undefined;
  readonly #seen = new WeakMap<object, Known>();
  readonly #revived = new WeakMap<Row, Known>();

  constructor(
    serde: SerializerProtocol,
    reader: ObjectReader,
    opensObjects: boolean,
    redactor?: Redactor,
  ) {
    this.#redactor = redactor;
    this.#serde = serde;
    this.#reader = reader;
    this.#opensObjects = opensObjects;
  }

  /** `value` is read before this first yields, so later changes to it do not count. */
  async dump(table: string, value: unknown, depth = 0): Promise<Dumped> {
    const opens = this.#opensObjects && depth < DEEPEST_LIST;
    if (opens && Array.isArray(value) && value.some(isSend)) {
      return {
        each: await Promise.all(Array.from(value, (item) => this.dump(table, item, depth + 1))),
      };
    }
    if (isList(value))
      return { list: [table, await settled(Array.from(value, (item) => this.#dumpOne(item)))] };
    const fields = opens && fieldsAroundList(value, depth);
    if (!fields) return { one: [table, await this.#dumpOne(value)] };
    const dumping = fields.map(async ([key, field]): Promise<[string, Dumped]> => [
      key,
      await this.dump(key, field, depth + 1),
    ]);
    return { fields: await Promise.all(dumping) };
  }

  /** The caller gets objects of its own. */
  async load(held: Held): Promise<unknown> {
    if ("one" in held) return this.#loadOne(held.one);
    if ("list" in held) return settled(rowsOf(held.list).map((row) => this.#loadOne(row)));
    if ("each" in held) return Promise.all(held.each.map((item) => this.load(item)));
    const loading = held.fields.map(async ([key, field]) => [key, await this.load(field)] as const);
    return Object.fromEntries(await Promise.all(loading));
  }

  #dumpOne(value: unknown): Dump | Promise<Dump> {
    const known = isReference(value) ? this.#seen.get(value) : undefined;
    return known && isUnchanged(value, known.snapshot) ? known.dump : this.#serialise(value);
  }

  async #serialise(value: unknown): Promise<Dump> {
    // LangGraph's serializer would put a remark in place of what it cannot write.
    if (this.#opensObjects && !isSelfSerialising(value))
      checkShape(value, "A value", MOST.valueLevels);
    const snapshot = isReference(value) && isTransparent(value) && copyOf(value);
    const [type, data] = await this.#serde.dumpsTyped(value);
    const bytes = Buffer.from(data);
    const isBase64 = type !== "json" || !isUtf8(bytes);
    const json = isBase64 ? `"${bytes.toString("base64")}"` : this.#redacted(bytes.toString());
    const digest = hash("sha256", `${type} ${isBase64} ${json}`, "base64url").slice(0, 22);
    const dump = { type, isBase64, json, digest };
    if (snapshot) this.#seen.set(value, { dump, snapshot });
    return dump;
  }

  #redacted(json: string): string {
    if (!this.#redactor) return json;
    const given = parseJson(json, "A value") as Json;
    const shown = redactStored(this.#redactor, given);
    return shown === given ? json : JSON.stringify(shown);
  }

  #loadOne(row: Row): unknown {
    const known = this.#revived.get(row);
    return known ? this.#handOut(known) : this.#revive(row);
  }

  async #revive(row: Row): Promise<unknown> {
    const { type, digest, base64: isBase64 = false } = row;
    const json = unpack(this.#reader, row.json);
    const bytes = isBase64 ? Buffer.from(json.slice(1, -1), "base64") : Buffer.from(json);
    const value: unknown = await this.#serde.loadsTyped(type, new Uint8Array(bytes));
    if (!isTransparent(value)) return value;
    const known = { dump: { type, isBase64, json, digest }, snapshot: value };
    this.#revived.set(row, known);
    return this.#handOut(known);
  }

  #handOut(known: Known): unknown {
    const value = copyOf(known.snapshot);
    if (isReference(value)) this.#seen.set(value, known);
    return value;
  }
}

/** As `Promise.all`, without a promise for each of the many values that are there already. */
async function settled<T>(items: (T | Promise<T>)[]): Promise<T[]> {
  const waiting: Promise<unknown>[] = [];
  items.forEach((item, place) => {
    if (item instanceof Promise) waiting.push(item.then((value) => (items[place] = value)));
  });
  await Promise.all(waiting);
  return items as T[];
}

function isReference(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Its fields need not be what is written. */
function isSelfSerialising(value: unknown): boolean {
  return isReference(value) && "toJSON" in value && !(Symbol.for("langchain.message") in value);
}

/** A vector of numbers is not worth a row for each. */
function isList(value: unknown): value is unknown[] {
  if (!Array.isArray(value)) return false;
  return (isReference(value[0]) || typeof value[0] === "string") && value.every(standsAlone);
}

/** JSON passes over a function or a symbol inside a value, but has no text for one by itself. */
function standsAlone(value: unknown): boolean {
  return typeof value !== "function" && typeof value !== "symbol";
}

function isSend(value: unknown): value is { node: unknown; args: unknown; timeout?: unknown } {
  return isReference(value) && "lg_name" in value && value.lg_name === "Send";
}

/** The fields of an object that holds a list: a subgraph's input, or a `Send` with the whole state. */
function fieldsAroundList(value: unknown, depth: number): [string, unknown][] | undefined {
  if (depth >= DEEPEST_LIST) return undefined;
  if (isSend(value)) {
    // This is the form that LangGraph's serializer gives it.
    const { node, args, timeout } = value;
    return Object.entries({ node, args, ...(timeout !== undefined && { timeout }) });
  }
  if (!isPlain(value) || "lc" in value || "toJSON" in value) return undefined;
  const fields = Object.entries(value).filter(([, field]) => standsAlone(field));
  const holdsList = fields.some(([, field]) => isList(field) || fieldsAroundList(field, depth + 1));
  return holdsList ? fields : undefined;
}
