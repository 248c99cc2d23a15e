import type { streamText, wrapLanguageModel } from "ai";
import type { ModelRequest } from "../model.ts";

type StreamOptions = Parameters<typeof streamText>[0];

export type SdkModel = Parameters<typeof wrapLanguageModel>[0]["model"];

export type SdkCall = Required<Pick<StreamOptions, "messages">> &
  Pick<StreamOptions, "system" | "providerOptions" | "maxOutputTokens" | "tools" | "toolChoice">;

/** All that differs between providers. */
export interface Dialect {
  efforts?: readonly string[];
  /** The SDK's model. It must reach the network only through `fetch`, which adds the key. */
  open(model: string, baseUrl: string, fetch: typeof globalThis.fetch): SdkModel;
  /** Equal requests give equal calls, so that providers can cache the part that repeats. */
  phrase(model: string, request: ModelRequest): SdkCall;
}
