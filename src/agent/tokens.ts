import type { ContextMessage } from "../sessions/events.ts";

/** Prose runs at about four bytes a token and code at about three, with common tokenizers. */
const BYTES_PER_TOKEN = 3.5;
const TOKENS_PER_IMAGE = 1600;
const TOKENS_PER_BLOCK = 8;

/** An estimate: exact counts would need each provider's own tokenizer. */
export function textTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function messageTokens({ content }: ContextMessage): number {
  let total = content.length * TOKENS_PER_BLOCK;
  for (const block of content) {
    if (block.type === "image") total += TOKENS_PER_IMAGE;
    else if ("text" in block) total += textTokens(block.text);
    else if (block.type === "tool_result") total += textTokens(block.output);
    else total += textTokens(JSON.stringify(block.input));
  }
  return total;
}

export function contextTokens(messages: readonly ContextMessage[]): number {
  return messages.reduce((sum, message) => sum + messageTokens(message), 0);
}

export function describeCost({ calls, tokens }: { calls: number; tokens: number }): string {
  return `${calls} model calls and about ${tokens.toLocaleString("en-US")} input tokens`;
}
