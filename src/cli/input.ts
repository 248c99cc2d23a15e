import { ReverieError } from "../base/errors.ts";
import { PROMPT_LIMIT_BYTES } from "../sessions/validation.ts";

/** `argument` or, for `-`, standard input. Reading stops as soon as that is over every limit. */
export async function textOrStdin(argument: string): Promise<string> {
  if (argument !== "-") return argument;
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
