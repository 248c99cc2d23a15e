import { ReverieError } from "../base/errors.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";

/** `words` as one text. A `-` at the end stands for standard input, as a paragraph of its own. */
export async function textOrStdin(words: string[]): Promise<string> {
  if (words.at(-1) !== "-") return words.join(" ");
  return [words.slice(0, -1).join(" "), await readStdin()].filter(Boolean).join("\n\n");
}

/** Stops as soon as the input is over `limit`, so that an endless one does no harm. */
export async function readStdinBytes(limit: keyof typeof LARGEST, slack = 0): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of process.stdin as AsyncIterable<Buffer>) {
    parts.push(part);
    if ((size += part.length) <= LARGEST[limit] + slack) continue;
    throw new ReverieError(
      "TOO_LARGE",
      `Standard input is over the limit of ${shownLimit(limit)}.`,
      {
        hint: "Send only the part that matters.",
      },
    );
  }
  return Buffer.concat(parts);
}

async function readStdin(): Promise<string> {
  const bytes = await readStdinBytes("prompt", "\r\n".length);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r?\n$/, "");
  } catch (cause) {
    throw new ReverieError("INVALID_INPUT", "Standard input is not UTF-8 text.", {
      hint: "Convert it first.",
      cause,
    });
  }
}
