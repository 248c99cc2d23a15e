import { ReverieError } from "../base/errors.ts";
import { PROMPT_LIMIT_BYTES } from "../sessions/validation.ts";

/** `words` as one text. A `-` at the end stands for standard input, as a paragraph of its own. */
export async function textOrStdin(words: string[]): Promise<string> {
  if (words.at(-1) !== "-") return words.join(" ");
  return [words.slice(0, -1).join(" "), await readStdin()].filter(Boolean).join("\n\n");
}

/** Stops as soon as the input is over every limit. */
async function readStdin(): Promise<string> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of process.stdin as AsyncIterable<Buffer>) {
    parts.push(part);
    if ((size += part.length) <= PROMPT_LIMIT_BYTES) continue;
    throw new ReverieError("TOO_LARGE", "Standard input is over the limit of 16 MiB.", {
      hint: "Send only the part that matters.",
    });
  }
  try {
    return new TextDecoder("utf-8", { fatal: true })
      .decode(Buffer.concat(parts))
      .replace(/\r?\n$/, "");
  } catch (cause) {
    throw new ReverieError("INVALID_INPUT", "Standard input is not UTF-8 text.", {
      hint: "Convert it first.",
      cause,
    });
  }
}
