import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { ModelRequest } from "../model.ts";

/** A provider's model, below the layer of the SDK that validates tool calls and runs them. */
export type SdkModel = LanguageModelV3;

export type SdkCall = Parameters<SdkModel["doStream"]>[0];
export type SdkMessage = SdkCall["prompt"][number];
export type SdkPart = Exclude<SdkMessage["content"], string>[number];
export type SdkOutput =
  Awaited<ReturnType<SdkModel["doStream"]>>["stream"] extends ReadableStream<infer T> ? T : never;

/** All that differs between providers. */
export interface Dialect {
  efforts?: readonly string[];
  /** The SDK's model. It must reach the network only through `fetch`, which adds the key. */
  open(model: string, baseUrl: string, fetch: typeof globalThis.fetch): SdkModel;
  /** Equal requests give equal calls, so that providers can cache the part that repeats. */
  phrase(model: string, request: ModelRequest): SdkCall;
}

/** The tools on offer. "auto" is every server's default, and some refuse to be told it. */
export function offer({
  tools = [],
  toolsForbidden,
}: Pick<ModelRequest, "tools" | "toolsForbidden">): Pick<SdkCall, "tools" | "toolChoice"> {
  if (tools.length === 0) return {};
  return {
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: "function",
      name,
      description,
      inputSchema,
    })),
    ...(toolsForbidden && { toolChoice: { type: "none" } }),
  };
}
