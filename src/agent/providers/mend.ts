import { ExcessError, parseJson } from "../../base/json.ts";

/** The SDK fails a whole answer over one ill-formed tool call, so calls are mended on the way in. */

export type Fields = Record<string, unknown>;

/** What stands in for the name of a call that has none. */
export const UNNAMED = "unnamed";

/** A `fetch` whose streamed events pass through `mend`, which changes them in place. */
export function mending(
  fetch: typeof globalThis.fetch,
  mend: (event: Fields) => void,
): typeof globalThis.fetch {
  function mendLine(line: string): string {
    if (!line.startsWith("data:")) return line;
    let event: unknown;
    try {
      event = parseJson(line.slice("data:".length), "an event");
    } catch (error) {
      if (!(error instanceof ExcessError)) return line;
      // Both dialects take this for the server's own complaint.
      const complaint = { type: "invalid_response", message: error.message };
      return `data: ${JSON.stringify({ type: "error", error: complaint })}`;
    }
    mend(fieldsOf(event));
    return `data: ${JSON.stringify(event)}`;
  }

  return async (input, init) => {
    const response = await fetch(input, init);
    if (!response.ok || !response.body) return response;
    let unfinished = "";
    // Node 20's TextEncoderStream takes seconds over a long line.
    const byLine = new TransformStream<string, Uint8Array>({
      transform(text, controller) {
        const lines = text.split("\n");
        lines[0] = unfinished + (lines[0] ?? "");
        unfinished = lines.pop() ?? "";
        for (const line of lines) controller.enqueue(Buffer.from(`${mendLine(line)}\n`));
      },
      flush: (controller) => controller.enqueue(Buffer.from(mendLine(unfinished))),
    });
    const mended = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(byLine);
    return new Response(mended, response);
  };
}

/** `value` itself if it has fields, and otherwise an empty object. */
export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function isName(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}
