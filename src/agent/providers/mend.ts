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
      event = JSON.parse(line.slice("data:".length));
    } catch {
      return line;
    }
    mend(fieldsOf(event));
    return `data: ${JSON.stringify(event)}`;
  }

  return async (input, init) => {
    const response = await fetch(input, init);
    if (!response.ok || !response.body) return response;
    let unfinished = "";
    const byLine = new TransformStream<string, string>({
      transform(text, controller) {
        const lines = (unfinished + text).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines) controller.enqueue(`${mendLine(line)}\n`);
      },
      flush: (controller) => controller.enqueue(mendLine(unfinished)),
    });
    const mended = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(byLine);
    return new Response(mended.pipeThrough(new TextEncoderStream()), response);
  };
}

/** `value` itself if it has fields, and otherwise an empty object. */
export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function isName(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}
