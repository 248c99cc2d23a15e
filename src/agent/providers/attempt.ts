import {
  APICallError,
  streamText,
  wrapLanguageModel,
  type LanguageModelMiddleware,
  type LanguageModelUsage,
} from "ai";
import { messageOf } from "../../base/errors.ts";
import type { Usage } from "../../sessions/events.ts";
import { ModelError, type ModelOutput, type ModelRequest } from "../model.ts";
import type { Dialect } from "./dialect.ts";
import { Exchange } from "./exchange.ts";
import { explainFailure, type Complaint, type Target } from "./failures.ts";
import { interrupted } from "./retry.ts";

/** Finish reasons, in the providers' words, that mean the answer was stopped short. */
const STOPPED_SHORT =
  /^(error|abort|content_filter|refusal|insufficient_system_resource|tool_calls|tool_use)$/;

/** The SDK prints a call's warnings unless a global forbids it, so it is shown none. */
const withoutWarnings: LanguageModelMiddleware = {
  specificationVersion: "v3",
  async wrapStream({ doStream }) {
    const result = await doStream();
    const stream: typeof result.stream = result.stream.pipeThrough(
      new TransformStream({
        transform(part, controller) {
          controller.enqueue(part.type === "stream-start" ? { ...part, warnings: [] } : part);
        },
      }),
    );
    return { ...result, stream };
  },
};

/** Sends `request` once. Ends in `finish` or throws a {@link ModelError}. */
export async function* attempt(
  target: Target & { dialect: Dialect },
  request: ModelRequest,
): AsyncGenerator<ModelOutput> {
  const { endpoint, model, dialect } = target;
  const exchange = new Exchange(endpoint, target.idleTimeoutMs, request.signal);
  let complaint: Complaint | undefined;
  try {
    const { fullStream } = streamText({
      ...dialect.phrase(model, request),
      model: wrapLanguageModel({
        model: dialect.open(model, endpoint.baseUrl, exchange.fetch),
        middleware: withoutWarnings,
      }),
      maxRetries: 0,
      // Errors also arrive in the stream. The default handler prints them.
      onError: () => undefined,
    });
    for await (const part of fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta" && part.text) yield { type: "text", text: part.text };
      if (part.type === "reasoning-delta" && part.text)
        yield { type: "reasoning", text: part.text };
      // The SDK also finishes a stream that merely stopped, but has no reason from the server then.
      if (part.type !== "finish" || !part.rawFinishReason) continue;
      if (STOPPED_SHORT.test(part.rawFinishReason)) {
        complaint = { text: `its finish reason was ${part.rawFinishReason}` };
        break;
      }
      const truncated = part.finishReason === "length";
      yield { type: "finish", usage: usageOf(part.totalUsage), ...(truncated && { truncated }) };
      return;
    }
  } catch (error) {
    if (error instanceof ModelError) throw error;
    complaint = complaintOf(error);
  } finally {
    exchange.close();
  }

  const failure = explainFailure(target, exchange, complaint);
  throw request.signal?.aborted ? interrupted(failure.dispatched) : failure;
}

function usageOf({ inputTokens, outputTokens, inputTokenDetails }: LanguageModelUsage): Usage {
  const { cacheReadTokens, cacheWriteTokens } = inputTokenDetails;
  return {
    input_tokens: inputTokens ?? 0,
    output_tokens: outputTokens ?? 0,
    ...(cacheReadTokens ? { cache_read_tokens: cacheReadTokens } : {}),
    ...(cacheWriteTokens ? { cache_write_tokens: cacheWriteTokens } : {}),
  };
}

/** What an error of the SDK says, or nothing if it only says that the stream ended early. */
function complaintOf(error: unknown): Complaint | undefined {
  if (APICallError.isInstance(error)) {
    return { text: error.message, body: error.responseBody, status: error.statusCode };
  }
  const text = messageOf(error);
  return /^(No output generated|Response stream ended)/.test(text) ? undefined : { text };
}
