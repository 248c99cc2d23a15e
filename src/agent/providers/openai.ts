import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { Dialect } from "./dialect.ts";
import { afterword, conversation, systemTexts } from "./history.ts";

export const dialect: Dialect = {
  open: (model, baseURL, fetch) =>
    createOpenAICompatible({ name: "openai", baseURL, fetch, includeUsage: true }).chatModel(model),

  phrase: (_model, request) => ({
    // Many chat templates take only one system message.
    system: systemTexts(request).join("\n\n") || undefined,
    messages: conversation([...request.messages, ...afterword(request)]),
    // Servers disagree on the levels, so the server is the judge of this one.
    providerOptions: request.effort ? { openai: { reasoningEffort: request.effort } } : undefined,
  }),
};
