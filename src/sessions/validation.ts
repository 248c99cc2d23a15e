/** Checks what callers hand in. Code further in trusts its types. */

import * as v from "valibot";
import { ReverieError } from "../base/errors.ts";
import { checkShape, excessIn } from "../base/json.ts";
import { LARGEST, MOST, shownLimit } from "../base/limits.ts";
import { oneLine } from "../base/text.ts";
import { MODES } from "../memory/parts/modes.ts";
import {
  PERMISSION_MODES,
  type Block,
  type ImageBlock,
  type Json,
  type Message,
  type Settings,
  type TextBlock,
  type Usage,
} from "./events.ts";
import { LABEL_LIMIT, SOURCES } from "./state.ts";

export type Prompt = string | (TextBlock | ImageBlock)[];

/** A message as callers give it: a string is one text block, and the speaker may be left out. */
export type NewMessage = Omit<Message, "content" | "speaker"> & {
  content: string | Block[];
  speaker?: string | null;
};

const name = v.pipe(v.string(), v.regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u));
const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const text = v.strictObject({ type: v.literal("text"), text: v.string() });
const image = v.strictObject({
  type: v.literal("image"),
  media_type: name,
  data: v.pipe(v.string(), v.check(isBase64)),
});
const block = v.variant("type", [
  text,
  image,
  v.strictObject({
    type: v.literal("tool_call"),
    id: v.string(),
    name: v.string(),
    input: v.custom<Json>(checkInput),
  }),
  v.strictObject({
    type: v.literal("tool_result"),
    id: v.string(),
    output: v.string(),
    is_error: v.boolean(),
  }),
  v.strictObject({
    type: v.literal("reasoning"),
    text: v.string(),
    signature: v.optional(v.string()),
  }),
]);
const usage = v.strictObject({
  input_tokens: count,
  output_tokens: count,
  cache_read_tokens: v.optional(count),
  cache_write_tokens: v.optional(count),
});
const message = v.strictObject({
  role: v.picklist(["user", "assistant", "tool"]),
  speaker: v.nullable(name),
  content: v.array(block),
  provider: v.optional(name),
  model: v.optional(name),
  usage: v.optional(usage),
  partial: v.optional(v.literal(true)),
  truncated: v.optional(v.literal(true)),
});
const settings = v.partial(
  v.strictObject({
    provider: v.nullable(name),
    model: v.nullable(name),
    effort: v.nullable(name),
    host: v.nullable(name),
    permission_mode: v.nullable(v.picklist(PERMISSION_MODES)),
  }),
);
const promptBlocks = v.array(v.variant("type", [text, image]));

export function parseMessage({ content, speaker = null, ...rest }: NewMessage): Message {
  const hint = "See the NewMessage type for its fields.";
  return parse(message, { ...rest, speaker, content: blocksOf(content) }, "message", hint);
}

export function parseUsage(given: Usage): Usage {
  return parse(usage, given, "model's usage", "Count tokens in whole numbers.");
}

export function parsePrompt(prompt: Prompt): (TextBlock | ImageBlock)[] {
  const blocks = parse(
    promptBlocks,
    blocksOf(prompt),
    "prompt",
    "Give text, or text and image blocks.",
  );
  const texts = blocks.flatMap((part) => (part.type === "text" ? [part.text] : []));
  if (texts.length === blocks.length && texts.every((part) => part.trim() === "")) {
    throw new ReverieError("INVALID_INPUT", "The prompt is empty.", { hint: "Say something." });
  }
  if (texts.reduce((sum, part) => sum + Buffer.byteLength(part), 0) > LARGEST.prompt) {
    throw new ReverieError(
      "TOO_LARGE",
      `The prompt is over the limit of ${shownLimit("prompt")}.`,
      {
        hint: "Send only the part that matters.",
      },
    );
  }
  return blocks;
}

/** Leaves out what is `undefined`, so that the result can be spread over other settings. */
export function parseSettings(changes: Partial<Settings>): Partial<Settings> {
  const hint = `Names have 1 to 200 printable characters; permission modes are ${PERMISSION_MODES.join(", ")}.`;
  const entries = Object.entries<unknown>(parse(settings, changes, "choice of settings", hint));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function parseTurnId(turnId: string): string {
  return parse(name, turnId, "turn id", "Use 1 to 200 printable characters.");
}

export function parseNoteIds(ids: string[]): string[] {
  return parse(v.array(name), ids, "list of notes", "Give their ids.");
}

export function parseLabel(label: string): string {
  const line = oneLine(label, LABEL_LIMIT + 1);
  const schema = v.pipe(v.string(), v.nonEmpty(), v.maxLength(LABEL_LIMIT));
  return parse(schema, line, "label", `Use 1 to ${LABEL_LIMIT} characters.`);
}

export function parseMode(mode: string) {
  return parse(v.picklist(MODES), mode, "mode", `Use one of ${MODES.join(", ")}.`);
}

export function parseSource(source: string) {
  return parse(v.picklist(SOURCES), source, "source", `Use one of ${SOURCES.join(", ")}.`);
}

export function isStorable(value: unknown): boolean {
  return !excessIn(value, MOST.valueLevels) && isJson(value);
}

function checkInput(input: unknown): boolean {
  checkShape(input, "The input of a message's tool call", MOST.valueLevels);
  return isJson(input);
}

function parse<T>(
  schema: v.GenericSchema<unknown, T>,
  value: unknown,
  what: string,
  hint: string,
): T {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const path = v.getDotPath(result.issues[0]);
  const where = path ? ` at ${oneLine(path, 80)}` : "";
  throw new ReverieError("INVALID_INPUT", `The ${what} is not valid${where}.`, { hint });
}

function blocksOf(content: string | Block[]): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** Only what comes back the same after being stored as bytes. */
function isBase64(data: string): boolean {
  return data !== "" && Buffer.from(data, "base64").toString("base64") === data;
}

/** Whether JSON keeps `value` whole. As in JSON, a property that is `undefined` is no property. */
function isJson(value: unknown): boolean {
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value !== "object") return Number.isFinite(value);
  if (Array.isArray(value)) return value.every((item) => isJson(item));
  const isPlain = Object.prototype.toString.call(value) === "[object Object]";
  return isPlain && Object.values(value).every((item) => item === undefined || isJson(item));
}
