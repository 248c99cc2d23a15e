/**
 * Turns a context, which other agents may have written, into messages that every provider accepts.
 * How a block is repaired depends only on what precedes it, so a cached prefix stays the same.
 */
import type { ImagePart, ModelMessage, TextPart, ToolCallPart, ToolResultPart } from "ai";
import type {
  ContextMessage,
  ImageBlock,
  Json,
  ToolCallBlock,
  ToolResultBlock,
} from "../../sessions/events.ts";
import type { ModelRequest } from "../model.ts";

type Part = TextPart | ImagePart | ToolCallPart | ToolResultPart;
type Draft = { role: ContextMessage["role"]; content: Part[] };

/** The formats that both vendors read, by how their base64 begins. Labels are often wrong. */
const IMAGE_SIGNATURES = [
  ["iVBORw0KGg", "image/png"],
  ["/9j/", "image/jpeg"],
  ["R0lGOD", "image/gif"],
  ["UklGR", "image/webp"],
] as const;
const LARGEST_IMAGE = 5 * 1024 * 1024;

/** The instructions and then the background, leaving out what is blank. */
export function systemTexts({ instructions, background = "" }: ModelRequest): string[] {
  return [instructions, background].filter(hasSubstance).map(wellFormed);
}

/** What was recalled, as a message to follow the conversation. */
export function afterword({ recalled = "" }: ModelRequest): ContextMessage[] {
  return hasSubstance(recalled)
    ? [{ role: "user", content: [{ type: "text", text: recalled }] }]
    : [];
}

/** Begins with the user, never repeats a role, and does not end with the assistant. */
export function conversation(context: readonly ContextMessage[]): ModelMessage[] {
  const drafts: Draft[] = [];
  const calls = new ToolCalls();

  function add(role: Draft["role"], part: Part): void {
    if (drafts.length === 0 && role !== "user") add("user", text("(The conversation begins.)"));
    const last = drafts.at(-1);
    if (last?.role !== role) {
      drafts.push({ role, content: [part] });
      return;
    }
    // Chat Completions gives the assistant one text, and some servers give the user only one.
    const before =
      role === "assistant" ? last.content.find(({ type }) => type === "text") : last.content.at(-1);
    if (part.type === "text" && before?.type === "text") before.text += `\n\n${part.text}`;
    else last.content.push(part);
  }

  for (const { role, content } of context) {
    const toolImages: ImageBlock[] = [];
    for (const block of content) {
      if (block.type === "tool_call") add(role, calls.call(block));
      else if (block.type === "tool_result") add(role, calls.result(block));
      else if (block.type === "image" && role === "tool") toolImages.push(block);
      else if (block.type === "image") add(role, image(block));
      else if (hasSubstance(block.text)) add(role, text(block.text));
    }
    // A tool message of Chat Completions cannot hold an image.
    if (toolImages.length > 0) add("user", text("(Images returned by the tools above:)"));
    for (const block of toolImages) add("user", image(block));
  }
  if ((drafts.at(-1)?.role ?? "assistant") === "assistant") add("user", text("(Empty message.)"));

  // Each part came from a block that `ContextMessage` allows for its role.
  return drafts as ModelMessage[];
}

/** Gives each call an id that is plain, short and unique, and its result the same one. */
class ToolCalls {
  readonly #taken = new Set<string>();
  readonly #unanswered: { originalId: string; part: ToolCallPart }[] = [];

  call({ id, name, input }: ToolCallBlock): ToolCallPart {
    let toolCallId = id;
    for (let n = this.#taken.size; !this.#isUsable(toolCallId); n++) toolCallId = `call_${n}`;
    this.#taken.add(toolCallId);

    const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
    const part: ToolCallPart = {
      type: "tool-call",
      toolCallId,
      toolName: toolName(name),
      input: wellFormedJson(isObject ? input : { value: input }),
    };
    this.#unanswered.push({ originalId: id, part });
    return part;
  }

  result({ id, output, is_error }: ToolResultBlock): ToolResultPart {
    const index = this.#unanswered.findIndex(({ originalId }) => originalId === id);
    const call = this.#unanswered[index]?.part;
    if (!call) throw new Error("a tool result in the context answers no call");
    this.#unanswered.splice(index, 1);
    return {
      type: "tool-result",
      toolCallId: call.toolCallId,
      toolName: call.toolName,
      output: {
        type: is_error ? "error-text" : "text",
        value: hasSubstance(output) ? wellFormed(output) : "(No output.)",
      },
    };
  }

  #isUsable(id: string): boolean {
    return /^[\w-]{1,40}$/.test(id) && !this.#taken.has(id);
  }
}

function toolName(name: string): string {
  const plain = name.replace(/[^\w-]/gu, "_").slice(0, 64) || "unnamed";
  // The Anthropic SDK looks names up in an ordinary object, and drops a call named "constructor".
  return plain in Object.prototype ? `${plain}_` : plain;
}

/** One image that the provider rejects would fail every later turn, so it becomes a note. */
function image({ data }: ImageBlock): ImagePart | TextPart {
  const base64 = Buffer.from(data, "base64").toString("base64");
  const mediaType = IMAGE_SIGNATURES.find(([start]) => base64.startsWith(start))?.[1];
  if (!mediaType) return text("(An image was left out: it is not a PNG, JPEG, GIF or WebP.)");
  if (base64.length > LARGEST_IMAGE) return text("(An image was left out: it is too large.)");
  return { type: "image", image: base64, mediaType };
}

function text(content: string): TextPart {
  return { type: "text", text: wellFormed(content) };
}

function hasSubstance(content: string): boolean {
  return /[^\s\p{Cc}]/u.test(content);
}

/** Providers refuse JSON with half of a surrogate pair, which a careless truncation leaves. */
function wellFormed(content: string): string {
  return content.replace(/\p{Cs}/gu, "\ufffd");
}

function wellFormedJson(value: Json): Json {
  if (typeof value === "string") return wellFormed(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(wellFormedJson);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [wellFormed(key), wellFormedJson(item)]),
  );
}
