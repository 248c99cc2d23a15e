import { randomBytes } from "node:crypto";
import { parseJson } from "../../base/json.ts";
import { MOST } from "../../base/limits.ts";
import type { ContextMessage, Json, Usage } from "../../sessions/events.ts";
import type { ModelOutput } from "../model.ts";
import type { SdkOutput } from "./dialect.ts";
import { sign } from "./signatures.ts";

type Sdk<Type> = Extract<SdkOutput, { type: Type }>;

/**
 * Turns the SDK's stream into outputs, in the model's order. Only the finish shows whether a tool
 * call is whole, so everything from the first call on is held back until then.
 */
export class Answer {
  readonly #held: ModelOutput[] = [];
  readonly #takenIds: Set<string>;
  /** Of the reasoning block that is being streamed. */
  #signature: string | undefined;

  constructor(context: readonly ContextMessage[]) {
    const ids = context.flatMap(({ content }) =>
      content.flatMap((block) => (block.type === "tool_call" ? [block.id] : [])),
    );
    this.#takenIds = new Set(ids);
  }

  /** The outputs that can be passed on now. */
  take(part: SdkOutput): ModelOutput[] {
    const outputs = this.#translate(part);
    if (part.type !== "tool-call" && this.#held.length === 0) return outputs;
    this.#held.push(...outputs);
    return [];
  }

  /** What was held back, and then `finish`. */
  finish({ finishReason, usage }: Sdk<"finish">): ModelOutput[] {
    const truncated = finishReason.unified === "length";
    // That its arguments parse proves nothing: none may have come yet, or a server closed them.
    if (truncated && this.#held.at(-1)?.type === "tool_call") this.#held.pop();
    return [
      ...this.#held,
      { type: "finish", usage: usageOf(usage), ...(truncated && { truncated }) },
    ];
  }

  #translate(part: SdkOutput): ModelOutput[] {
    if (part.type === "text-delta") return part.delta ? [{ type: "text", text: part.delta }] : [];
    if (part.type === "tool-call") return this.#call(part);
    if (part.type === "reasoning-end") {
      const signature = this.#signature;
      this.#signature = undefined;
      return signature ? [{ type: "reasoning", text: "", signature }] : [];
    }
    if (part.type !== "reasoning-start" && part.type !== "reasoning-delta") return [];

    const { signature, redactedData } = part.providerMetadata?.anthropic ?? {};
    if (isProof(signature)) this.#signature = sign("thinking", signature);
    if (isProof(redactedData)) this.#signature = sign("redacted", redactedData);
    return "delta" in part && part.delta ? [{ type: "reasoning", text: part.delta }] : [];
  }

  #call({ toolCallId, toolName, input, providerMetadata }: Sdk<"tool-call">): ModelOutput[] {
    const usable = toolCallId.trim() !== "" && !this.#takenIds.has(toolCallId);
    const id = usable ? toolCallId : `call_${randomBytes(12).toString("hex")}`;
    this.#takenIds.add(id);

    const call: ModelOutput = { type: "tool_call", id, name: toolName, input: parseInput(input) };
    // Gemini signs a call. The signature travels as a block of reasoning just before it.
    const proof = providerMetadata?.openai?.thoughtSignature;
    if (!isProof(proof)) return [call];
    return [{ type: "reasoning", text: "", signature: sign("gemini", proof) }, call];
  }
}

function isProof(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

function parseInput(raw: string): Json {
  if (raw.trim() === "") return {};
  try {
    return parseJson(raw, "The input", MOST.valueLevels) as Json;
  } catch {
    return raw;
  }
}

function usageOf({ inputTokens, outputTokens }: Sdk<"finish">["usage"]): Usage {
  const { total, cacheRead, cacheWrite } = inputTokens;
  return {
    input_tokens: total ?? 0,
    output_tokens: outputTokens.total ?? 0,
    ...(cacheRead ? { cache_read_tokens: cacheRead } : {}),
    ...(cacheWrite ? { cache_write_tokens: cacheWrite } : {}),
  };
}
