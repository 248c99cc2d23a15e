import * as v from "valibot";
import { ReverieError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { quote } from "../base/text.ts";
import { DEFAULT_MAX_PARTS } from "../memory/parts/membership.ts";
import { MODES } from "../memory/parts/modes.ts";
import { WRITE_MODES } from "../memory/review/queue.ts";
import { PERMISSION_MODES } from "../sessions/events.ts";
import { KEY_BINDINGS, KEY_BINDINGS_EXPECTED } from "./key-bindings.ts";
import { parseRule } from "./rules.ts";

export const PROVIDERS = ["demo", "openai", "anthropic"] as const;

interface Key<T> {
  default: T;
  /** What a valid value is, to finish the sentence "It must be …". */
  expects: string;
  accepts: (value: unknown) => boolean;
  /** The value that `text`, typed on a command line, stands for. */
  read: (text: string) => unknown;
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
  return { default: empty, expects, accepts: (value) => v.is(schema, value), read: fromJson };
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

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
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
  allow: rules,
  deny: rules,
  max_parts: wholeNumber(1, 128, DEFAULT_MAX_PARTS),
  max_rounds: wholeNumber(1, 64, 3),
  max_parallel: wholeNumber(1, 64, 4),
  max_tool_calls: wholeNumber(1, 1024, 100),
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
export function parseKey(key: string, where: string): ConfigKey {
  if (Object.hasOwn(KEYS, key)) return key as ConfigKey;
  const hint = /api.?key|secret|auth/i.test(key)
    ? "Keys come only from OPENAI_API_KEY and ANTHROPIC_API_KEY."
    : "`reverie config list` shows every key.";
  const message = `Unknown key ${quote(key)} in ${where}; the nearest is "${nearest(key, CONFIG_KEYS).word}".`;
  throw new ReverieError("INVALID_CONFIG", message, { hint });
}

export function parseValues(values: Record<string, unknown>, where: string): Partial<Config> {
  for (const [key, value] of Object.entries(values)) {
    const { accepts, expects } = KEYS[parseKey(key, where)];
    if (accepts(value)) continue;
    // A URL is not repeated, since it may hold a password.
    const shown =
      typeof value === "object" || key === "base_url"
        ? ""
        : ` (${JSON.stringify(value).slice(0, 60)})`;
    throw new ReverieError(
      "INVALID_CONFIG",
      `The value of ${key} in ${where} is not valid${shown}.`,
      {
        hint: `It must be ${expects}.`,
      },
    );
  }
  return values;
}

/** As {@link parseValues}, for values that were typed as text. */
export function parseTyped(typed: Record<string, string>, where: string): Partial<Config> {
  const entries = Object.entries(typed).map(
    ([key, text]) => [key, KEYS[parseKey(key, where)].read(text)] as const,
  );
  return parseValues(Object.fromEntries(entries), where);
}
