import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { offer, type Dialect, type SdkMessage } from "./dialect.ts";
import { conversation, systemTexts } from "./history.ts";
import { fieldsOf, isName, mending, UNNAMED, type Fields } from "./mend.ts";
import { proofOf } from "./signatures.ts";

export const dialect: Dialect = {
  open: (model, baseURL, fetch) =>
    createOpenAICompatible({
      name: "openai",
      baseURL,
      fetch: mending(fetch, callMender()),
      includeUsage: true,
    }).chatModel(model),

  phrase(_model, request) {
    // Many chat templates take only one system message.
    const system = systemTexts(request).join("\n\n");
    const { messages } = conversation(request, {
      recalledApart: false,
      // The SDK sends the text as `reasoning_content`.
      reasoningOptions: (signature) => ({
        google: { thoughtSignature: proofOf("gemini", signature) },
      }),
    });
    messages.forEach(signCalls);
    return {
      prompt: system ? [{ role: "system", content: system }, ...messages] : messages,
      ...offer(request),
      // Servers disagree on the levels, so the server is the judge of this one.
      providerOptions: request.effort ? { openai: { reasoningEffort: request.effort } } : undefined,
    };
  },
};

/** Hands each of Gemini's signatures from its block of reasoning to the next call. */
function signCalls({ role, content }: SdkMessage): void {
  if (role !== "assistant") return;
  let signed: SdkMessage["providerOptions"];
  for (const part of content) {
    if (part.providerOptions?.google?.thoughtSignature) signed = part.providerOptions;
    if (part.type !== "tool-call") continue;
    part.providerOptions = signed;
    signed = undefined;
  }
}

/** Mends the chunks of one answer: arguments become text, and every call gets a name. */
function callMender(): (chunk: Fields) => void {
  /** By the index of the call. A name may come in any fragment, so only the end shows a lack. */
  const named = new Map<unknown, boolean>();

  return (chunk) => {
    const choice = fieldsOf(fieldsOf(chunk.choices)[0]);
    const delta = fieldsOf(choice.delta);
    const fragments = Array.isArray(delta.tool_calls) ? delta.tool_calls.map(fieldsOf) : [];
    for (const fragment of fragments) {
      const { name, arguments: input } = fieldsOf(fragment.function);
      if (!isName(fragment.id)) delete fragment.id;
      if (!isName(name) && named.size === 0) fragment.index ??= 0;
      named.set(fragment.index, named.get(fragment.index) === true || isName(name));
      fragment.function = {
        name: isName(name) ? name : undefined,
        arguments: typeof input === "string" || input === null ? input : JSON.stringify(input),
      };
    }
    for (const [index, hasName] of choice.finish_reason ? named : []) {
      if (hasName || typeof index !== "number") continue;
      fragments.push({ index, function: { name: UNNAMED } });
      named.set(index, true);
    }
    if (fragments.length > 0) choice.delta = { ...delta, tool_calls: fragments };
  };
}
