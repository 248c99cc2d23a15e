import { APICallError } from "@ai-sdk/provider";
import { messageOf } from "../../base/errors.ts";
import { ModelError, type ModelOutput, type ModelRequest } from "../model.ts";
import { Answer } from "./answer.ts";
import type { Dialect } from "./dialect.ts";
import { Exchange } from "./exchange.ts";
import { explainFailure, type Complaint, type Target } from "./failures.ts";
import { FEATURES, type Feature } from "./features.ts";
import { interrupted } from "./retry.ts";

/** Finish reasons, in the providers' words, that mean the answer was stopped short. */
const STOPPED_SHORT = /^(error|abort|content_filter|refusal|insufficient_system_resource)$/;

/** Sends `request` once, less what the server lacks. Ends in `finish` or throws a {@link ModelError}. */
export async function* attempt(
  target: Target & { dialect: Dialect; lacking: ReadonlySet<Feature> },
  request: ModelRequest,
): AsyncGenerator<ModelOutput> {
  const { endpoint, model, dialect } = target;
  const exchange = new Exchange(endpoint, target.idleTimeoutMs, request.signal);
  let sent: Feature[] = [];
  let complaint: Complaint | undefined;
  try {
    let call = dialect.phrase(model, request);
    for (const feature of target.lacking) if (feature.isIn(call)) call = feature.remove(call);
    sent = FEATURES.filter((feature) => feature.isIn(call));

    const { stream } = await dialect.open(model, endpoint.baseUrl, exchange.fetch).doStream(call);
    const answer = new Answer(request.messages);
    for await (const part of stream) {
      if (part.type === "error") throw part.error;
      yield* answer.take(part);
      // The SDK also finishes a stream that merely stopped, but has no reason from the server then.
      if (part.type !== "finish" || !part.finishReason.raw) continue;
      if (STOPPED_SHORT.test(part.finishReason.raw)) {
        complaint = { text: `its finish reason was ${part.finishReason.raw}` };
        break;
      }
      yield* answer.finish(part);
      return;
    }
  } catch (error) {
    if (error instanceof ModelError) throw error;
    complaint = complaintOf(error);
  } finally {
    exchange.close();
  }

  const failure = explainFailure(target, exchange, sent, complaint);
  throw request.signal?.aborted ? interrupted(failure.dispatched) : failure;
}

/** What an error of the SDK says, or nothing if it only says that the stream ended early. */
function complaintOf(error: unknown): Complaint | undefined {
  if (APICallError.isInstance(error)) {
    return { text: error.message, body: error.responseBody, status: error.statusCode };
  }
  const text = messageOf(error);
  return text.startsWith("Response stream ended") ? undefined : { text };
}
