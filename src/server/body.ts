import { isUtf8 } from "node:buffer";
import { messageOf, ReverieError } from "../base/errors.ts";
import { ExcessError, parseJson } from "../base/json.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { oneLine } from "../base/text.ts";
import { isObject } from "../sessions/events.ts";

/** Stops reading at the limit, whatever length the request has declared. */
export async function readBody({ body }: Request): Promise<Buffer> {
  const reader = (body as ReadableStream<Uint8Array> | null)?.getReader();
  const chunks: Uint8Array[] = [];
  for (let size = 0; reader;) {
    const { done, value } = await reader
      .read()
      .catch(() => Promise.reject(invalid("The body was cut short.")));
    if (done) break;
    chunks.push(value);
    if ((size += value.length) > LARGEST.request) {
      const message = `A request's body may have at most ${shownLimit("request")}.`;
      throw new ReverieError("TOO_LARGE", message, { hint: "Send less." });
    }
  }
  return Buffer.concat(chunks);
}

/** No body stands for an empty object. */
export function objectIn(bytes: Buffer): object {
  if (!isUtf8(bytes)) throw invalid("The body is not UTF-8.");
  let value: unknown;
  try {
    value = bytes.length === 0 ? {} : parseJson(bytes.toString(), "The body");
  } catch (error) {
    if (error instanceof ExcessError) throw error;
    throw invalid(`The body is not valid JSON: ${oneLine(messageOf(error), 200)}.`);
  }
  if (isObject(value)) return value;
  throw invalid("The body must be a JSON object.");
}

export function invalid(message: string): ReverieError {
  return new ReverieError("INVALID_INPUT", message, {
    hint: "GET /v1/openapi.json describes each request.",
  });
}
