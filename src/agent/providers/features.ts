/** Parts of a request that some servers refuse, and that an answer can do without. */
import { ModelError, type ModelOutput } from "../model.ts";
import type { SdkCall } from "./dialect.ts";
import { interrupted } from "./retry.ts";

export interface Feature {
  /** How servers say that they lack it. They say so before any work, whatever the status. */
  refusal: RegExp;
  /** Follows the host's name in a sentence for people. */
  consequence: string;
  isIn(call: SdkCall): boolean;
  remove(call: SdkCall): SdkCall;
}

const NO_TOOL_SUPPORT = [
  /does not support tools/, // Ollama
  /tools param requires --jinja|unsupported param: tools|cannot use tools with stream/, // llama.cpp
  /tool choice requires --enable-auto-tool-choice/, // vLLM
  /no endpoints found that support tool use/, // OpenRouter
  /(tools|tool use|(tool|function) calling)\W+(with \w+ )?(is|are) not (supported|enabled)/,
];

const withoutTools = (call: SdkCall) => ({ ...call, tools: undefined, toolChoice: undefined });

export const FEATURES: readonly Feature[] = [
  {
    refusal: new RegExp(NO_TOOL_SUPPORT.map(({ source }) => source).join("|"), "i"),
    consequence: "takes no tools for this model, which will answer without them",
    isIn: (call) => call.tools !== undefined,
    remove: withoutTools,
  },
  {
    refusal: /no endpoints found that support the provided 'tool_choice'/i,
    consequence: "cannot forbid tools, so they are left out instead",
    isIn: (call) => call.toolChoice !== undefined,
    remove: withoutTools,
  },
  {
    refusal: /reasoning_content\W+is unsupported/i,
    consequence: "does not take reasoning back, so it is left out",
    isIn: ({ prompt }) =>
      prompt.some(
        ({ role, content }) =>
          role === "assistant" && content.some(({ type }) => type === "reasoning"),
      ),
    remove: (call) => ({
      ...call,
      prompt: call.prompt.map((message) =>
        message.role === "assistant"
          ? { ...message, content: message.content.filter(({ type }) => type !== "reasoning") }
          : message,
      ),
    }),
  },
];

/** The server lacks a feature that the request used. */
export class FeatureRefusal extends ModelError {
  readonly feature: Feature;

  constructor(message: string, feature: Feature) {
    super("PROVIDER", message, { hint: "Choose another model or server.", dispatched: false });
    this.feature = feature;
  }
}

/**
 * Adds each feature that is refused to `lacking`, and repeats `send`, which must leave those out.
 * Only a feature that was sent counts as refused, so each causes at most one repeat.
 */
export async function* withFallbacks(
  send: () => AsyncIterable<ModelOutput>,
  lacking: Set<Feature>,
  signal: AbortSignal | undefined,
): AsyncGenerator<ModelOutput> {
  for (;;) {
    try {
      yield* send();
      return;
    } catch (error) {
      if (!(error instanceof FeatureRefusal)) throw error;
      lacking.add(error.feature);
      yield { type: "retry", reason: error.message, delayMs: 0 };
      if (signal?.aborted) throw interrupted(false);
      yield { type: "resend" };
    }
  }
}
