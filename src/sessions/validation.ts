/** Checks what callers hand in. Code further in trusts its types. */

import * as z from "zod/mini";
import { ReverieError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import {
  MODES,
  PERMISSION_MODES,
  type Block,
  type ImageBlock,
  type Json,
  type Message,
  type Settings,
  type TextBlock,
} from "./events.ts";
import { LABEL_LIMIT, SOURCES } from "./state.ts";

export type Prompt = string | (TextBlock | ImageBlock)[];

/** A message as callers give it: a string is one text block, and the speaker may be left out. */
export type NewMessage = Omit<Message, "content" | "speaker"> & {
  content: string | Block[];
  speaker?: string | null;
};

export const PROMPT_LIMIT_BYTES = 16 << 20;
const DEEPEST_JSON = 200;

const name = z.string().check(z.regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u));
const count = z.int().check(z.gte(0));
const text = z.strictObject({ type: z.literal("text"), text: z.string() });
const image = z.strictObject({
  type: z.literal("image"),
  media_type: name,
  data: z.string().check(z.refine(isBase64)),
});
const block = z.discriminatedUnion("type", [
  text,
  image,
  z.strictObject({
    type: z.literal("tool_call"),
    id: z.string(),
    name: z.string(),
    input: z.custom<Json>((value) => isJson(value, DEEPEST_JSON)),
  }),
  z.strictObject({
    type: z.literal("tool_result"),
    id: z.string(),
    output: z.string(),
    is_error: z.boolean(),
  }),
  z.strictObject({
    type: z.literal("reasoning"),
    text: z.string(),
    signature: z.optional(z.string()),
  }),
]);
const message = z.strictObject({
  role: z.enum(["user", "assistant", "tool"]),
  speaker: z.nullable(name),
  content: z.array(block),
  provider: z.optional(name),
  model: z.optional(name),
  usage: z.optional(
    z.strictObject({
      input_tokens: count,
      output_tokens: count,
      cache_read_tokens: z.optional(count),
      cache_write_tokens: z.optional(count),
    }),
  ),
  partial: z.optional(z.literal(true)),
  truncated: z.optional(z.literal(true)),
});
const settings = z.partial(
  z.strictObject({
    provider: z.nullable(name),
    model: z.nullable(name),
    effort: z.nullable(name),
    permission_mode: z.nullable(z.enum(PERMISSION_MODES)),
  }),
);
const promptBlocks = z.array(z.discriminatedUnion("type", [text, image]));

export function parseMessage({ content, speaker = null, ...rest }: NewMessage): Message {
  const hint = "See the NewMessage type for its fields.";
  return parse(message, { ...rest, speaker, content: blocksOf(content) }, "message", hint);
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
  if (texts.reduce((sum, part) => sum + Buffer.byteLength(part), 0) > PROMPT_LIMIT_BYTES) {
    throw promptTooLarge();
  }
  return blocks;
}

export function promptTooLarge(): ReverieError {
  return new ReverieError("TOO_LARGE", "The prompt is over the limit of 16 MiB.", {
    hint: "Send only the part that matters.",
  });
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

export function parseLabel(label: string): string {
  const line = oneLine(label, LABEL_LIMIT + 1);
  const schema = z.string().check(z.minLength(1), z.maxLength(LABEL_LIMIT));
  return parse(schema, line, "label", `Use 1 to ${LABEL_LIMIT} characters.`);
}

export function parseMode(mode: string) {
  return parse(z.enum(MODES), mode, "mode", `Use one of ${MODES.join(", ")}.`);
}

export function parseSource(source: string) {
  return parse(z.enum(SOURCES), source, "source", `Use one of ${SOURCES.join(", ")}.`);
}

function parse<T>(schema: z.ZodMiniType<T>, value: unknown, what: string, hint: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0];
  const path = [...(issue?.path ?? []), ...(issue?.code === "unrecognized_keys" ? issue.keys : [])];
  const where = path.length > 0 ? ` at ${oneLine(path.join("."), 80)}` : "";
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
function isJson(value: unknown, depth: number): boolean {
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value !== "object") return Number.isFinite(value);
  if (depth === 0) return false;
  if (Array.isArray(value)) return value.every((item) => isJson(item, depth - 1));
  const isPlain = Object.prototype.toString.call(value) === "[object Object]";
  return (
    isPlain && Object.values(value).every((item) => item === undefined || isJson(item, depth - 1))
  );
}
