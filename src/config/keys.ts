import { parse as parseToml } from "smol-toml";
import * as v from "valibot";
import { ReverieError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { oneLine, quote } from "../base/text.ts";
import { DEFAULT_MAX_PARTS } from "../memory/parts/membership.ts";
import { MODES } from "../memory/parts/modes.ts";
import { WRITE_MODES } from "../memory/review/queue.ts";
import { PERMISSION_MODES } from "../sessions/events.ts";
import { HOOK_EVENTS, HOOKS, HOOKS_EXPECTED } from "./hooks.ts";
import { KEY_BINDINGS, KEY_BINDINGS_EXPECTED } from "./key-bindings.ts";
import { parseRule } from "./rules.ts";
import { isTable, withValueAt } from "./tables.ts";

export const PROVIDERS = ["demo", "openai", "anthropic"] as const;

interface Key<T> {
  default: T;
  /** What a valid value is, to finish the sentence "It must be …". */
  expects: string;
  accepts: (value: unknown) => boolean;
  /** The value that `text`, typed on a command line, stands for. */
  read: (text: string) => unknown;
  /** For a table, the dotted name of what is wrong in it. */
  faultIn?: (value: unknown) => string | null;
}

const asIs = (text: string) => text;

function oneOf<const T extends string>(values: readonly T[], fallback: NoInfer<T>): Key<T> {
  const accepts = (value: unknown) => values.includes(value as T);
  return { default: fallback, expects: `one of ${values.join(", ")}`, accepts, read: asIs };
}

function wholeNumber(least: number, most: number, fallback: number): Key<number> {
  return {
    default: fallback,
    expects: `a whole number from ${least} to ${most}`,
    accepts: (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
    read: (text) => (/^\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : text),
  };
}

function onOrOff(fallback: boolean): Key<boolean> {
  return {
    default: fallback,
    expects: "true or false",
    accepts: (value) => typeof value === "boolean",
    read: (text) => (text === "true" || text === "false" ? text === "true" : text),
  };
}

const name: Key<string | null> = {
  default: null,
  expects: "a name without spaces",
  accepts: (value) => typeof value === "string" && /^[^\s\p{Cc}]{1,200}$/u.test(value),
  read: asIs,
};

const url: Key<string | null> = {
  default: null,
  expects: "a URL that starts with http:// or https://",
  accepts: (value) =>
    typeof value === "string" && /^https?:\/\//i.test(value) && URL.canParse(value),
  read: asIs,
};

const rules: Key<readonly string[]> = {
  default: [],
  expects:
    'a list of rules such as ["shell(npm test *)", "read(.env)", "write(src/**)", "tool(NAME)"], ' +
    "with paths inside the workspace",
  accepts: (value) => Array.isArray(value) && value.every(parseRule),
  read(text) {
    try {
      return JSON.parse(text) as unknown;
    } catch {
      return [text];
    }
  },
};

function table<T>(schema: v.GenericSchema<unknown, T>, empty: T, expects: string): Key<T> {
  return {
    default: empty,
    expects,
    accepts: (value) => isTable(value) && v.is(schema, value),
    read: structured,
    faultIn(value) {
      const [issue] = v.safeParse(schema, value).issues ?? [];
      return issue ? v.getDotPath(issue) : null;
    },
  };
}

/** In dollars for a million tokens. */
const price = v.pipe(v.number(), v.finite(), v.minValue(0));
const prices = v.record(
  v.string(),
  v.strictObject({
    input: price,
    output: price,
    cache_read: v.optional(price),
    cache_write: v.optional(price),
  }),
);

const PRICE_FIELDS = Object.keys(prices.value.entries);

/** A value written as in JSON or as in TOML, or else the text itself. */
function structured(text: string): unknown {
  for (const read of [JSON.parse, (one: string) => parseToml(`value = ${one}`).value]) {
    try {
      return structuredClone(read(text) as unknown);
    } catch {
      continue;
    }
  }
  return text;
}

const KEYS = {
  provider: oneOf(PROVIDERS, "demo"),
  model: name,
  small_model: name,
  effort: name,
  base_url: url,
  context_window: wholeNumber(256, 100_000_000, 128_000),
  mode: oneOf(MODES, "solo"),
  permission_mode: oneOf(PERMISSION_MODES, "ask"),
  prices: table(
    prices,
    {},
    'a table such as { "MODEL" = { input = 3, output = 15 } }, in dollars a million tokens',
  ),
  keys: table(KEY_BINDINGS, {}, KEY_BINDINGS_EXPECTED),
  hooks: table(HOOKS, {}, HOOKS_EXPECTED),
  allow: rules,
  deny: rules,
  max_parts: wholeNumber(1, 128, DEFAULT_MAX_PARTS),
  max_rounds: wholeNumber(1, 64, 3),
  max_parallel: wholeNumber(1, 64, 4),
  max_tool_calls: wholeNumber(1, 1024, 100),
  max_subagent_depth: wholeNumber(0, 8, 2),
  max_parallel_subagents: wholeNumber(1, 32, 4),
  recall_scope: oneOf(["project", "all", "off"], "project"),
  redact: onOrOff(true),
  dream_every: wholeNumber(0, 1_000_000, 8),
  dream_on_exit: onOrOff(true),
  dream_cooldown_minutes: wholeNumber(0, 1_000_000, 60),
  dream_write_mode: oneOf(WRITE_MODES, "review"),
};

export type ConfigKey = keyof typeof KEYS;
export type Config = { [K in ConfigKey]: (typeof KEYS)[K]["default"] };
export const CONFIG_KEYS = Object.keys(KEYS) as ConfigKey[];

export function defaults(): Config {
  return Object.fromEntries(CONFIG_KEYS.map((key) => [key, KEYS[key].default])) as Config;
}

/** `where` names the file or flag, for the error. */
function parseKey(key: string, where: string): ConfigKey {
  if (Object.hasOwn(KEYS, key)) return key as ConfigKey;
  const hint = /api.?key|secret|auth/i.test(key)
    ? "Keys come only from OPENAI_API_KEY and ANTHROPIC_API_KEY."
    : "`reverie config list` shows every key.";
  const message = `Unknown key ${quote(key)} in ${where}; the nearest is "${nearest(key, CONFIG_KEYS).word}".`;
  throw new ReverieError("INVALID_CONFIG", message, { hint });
}

/** A key, and then the way to a value in its table. */
export type Name = readonly [ConfigKey, ...string[]];

/** Reads a name such as `keys.newline`. A model's name may have dots: `prices.gpt-4.1.input`. */
export function parseName(text: string, where: string): Name {
  const [first = "", ...rest] = text.split(".");
  const key = parseKey(first, where);
  if (rest.length === 0) return [key];
  const refuse = (hint: string) =>
    new ReverieError("INVALID_CONFIG", `Unknown key ${quote(text)} in ${where}.`, { hint });
  if (!KEYS[key].faultIn) throw refuse(`${key} is not a table.`);
  const hasField = key === "prices" && rest.length > 1 && PRICE_FIELDS.includes(rest.at(-1) ?? "");
  const field = hasField ? rest.splice(-1) : [];
  const entry = rest.join(".").replace(/^"(.*)"$/, "$1");
  if (entry === "" || entry in Object.prototype || entry === "prototype")
    throw refuse(`Name an entry of ${key} after the dot.`);
  if (key === "hooks" && !HOOK_EVENTS.some((event) => event === entry))
    throw refuse(`The nearest event is ${nearest(entry, HOOK_EVENTS).word}.`);
  return [key, entry, ...field];
}

/** The value that `text`, typed on a command line, stands for. It is not checked yet. */
export function readTyped([key, entry]: Name, text: string): unknown {
  const value = KEYS[key].read(text);
  if (entry === undefined || typeof value === "object") return value;
  if (key === "hooks") return [{ command: text }];
  return key === "prices" || typeof value === "string" ? value : text;
}

export function parseValues(values: Record<string, unknown>, where: string): Partial<Config> {
  for (const [key, value] of Object.entries(values)) {
    const { accepts, expects, faultIn } = KEYS[parseKey(key, where)];
    if (accepts(value)) continue;
    // A URL is not repeated, since it may hold a password.
    const shown =
      typeof value === "object" || key === "base_url"
        ? ""
        : ` (${JSON.stringify(value).slice(0, 60)})`;
    const fault = faultIn?.(value);
    const name = fault ? `${key}.${oneLine(fault, 100)}` : key;
    throw new ReverieError(
      "INVALID_CONFIG",
      `The value of ${name} in ${where} is not valid${shown}.`,
      {
        hint: `It must be ${expects}.`,
      },
    );
  }
  return values;
}

/** As {@link parseValues}, for values that were typed as text. */
export function parseTyped(typed: Record<string, string>, where: string): Partial<Config> {
  const values = Object.entries(typed).reduce((before, [dotted, text]) => {
    const name = parseName(dotted, where);
    return withValueAt(before, name, readTyped(name, text));
  }, {});
  return parseValues(values, where);
}
