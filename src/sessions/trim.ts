import type { ContextMessage, Trim } from "./events.ts";

export const IMAGE_PLACEHOLDER = "[image]";
/** How much of an old tool result a model still sees. */
export const OLD_OUTPUT_CHARACTERS = 400;
/** Saving less than this is not worth the line that says so. */
const LEAST_SAVING = 400;

/** `message`, which is at `seq`, under the tightest of the `trims` that cover it. */
export function afterTrims(
  message: ContextMessage,
  seq: number,
  trims: readonly Trim[],
): ContextMessage {
  const covering = trims.filter(({ before, except }) => seq < before && seq !== except);
  if (covering.length === 0) return message;
  return trimmed(message, Math.min(...covering.map(({ characters }) => characters)));
}

/** Without images, and with about `characters` of each tool result. If that is all it has, itself. */
export function trimmed(message: ContextMessage, characters: number): ContextMessage {
  const isLong = (output: string) => output.length >= characters + LEAST_SAVING;
  const changes = message.content.some(
    (block) => block.type === "image" || (block.type === "tool_result" && isLong(block.output)),
  );
  if (!changes || message.role === "assistant") return message;
  if (message.role === "user") {
    const placeholder = { type: "text", text: IMAGE_PLACEHOLDER } as const;
    const content = message.content.map((block) => (block.type === "image" ? placeholder : block));
    return { role: "user", content };
  }

  const content = message.content
    .filter((block) => block.type === "tool_result")
    .map((block) => ({
      ...block,
      output: isLong(block.output) ? ends(block.output, characters) : block.output,
    }));
  // A tool message holds no text of its own, so its last result speaks for its images.
  const last = content.at(-1);
  if (last) last.output += `\n${IMAGE_PLACEHOLDER}`.repeat(message.content.length - content.length);
  return { role: "tool", content };
}

/** Output starts by saying what it is, and ends by saying how it went. */
function ends(output: string, characters: number): string {
  const tail = Math.floor(characters / 3);
  const [start, end] = [output.slice(0, characters - tail), output.slice(output.length - tail)];
  return `${start}\n[${output.length - characters} characters are left out.]\n${end}`;
}
