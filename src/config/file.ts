import { readFileSync, statSync } from "node:fs";
import { parse, TomlError } from "smol-toml";
import { explainSystemError, ReverieError, unlessMissing } from "../base/errors.ts";
import { parseValues, type Config } from "./keys.ts";

export const LARGEST_FILE_BYTES = 1 << 20;

/** A missing file is an empty one. */
export function readConfigText(path: string): string {
  try {
    const stats = unlessMissing(() => statSync(path));
    if (!stats) return "";
    // A cloned project's file may be a link to anything, such as a device that never ends.
    if (stats.isFile() && stats.size <= LARGEST_FILE_BYTES)
      return new TextDecoder().decode(readFileSync(path));
    throw new ReverieError("INVALID_CONFIG", `${path} is not a regular file of at most 1 MiB.`, {
      hint: "Replace it, or remove it.",
    });
  } catch (error) {
    throw explainSystemError(error, path);
  }
}

export function parseConfigText(text: string, path: string): Partial<Config> {
  return parseValues(parseToml(text, path), path);
}

export function parseToml(text: string, path: string): Record<string, unknown> {
  try {
    // The parser's tables have no prototype, and would not compare as equal to plain objects.
    // It would also keep CRLF in a command of several lines, which a shell takes for text.
    return structuredClone(parse(text.replaceAll("\r\n", "\n")));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of its message quotes the file, which may hold a password.
    const reason = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    throw new ReverieError(
      "INVALID_CONFIG",
      `${path} is not valid TOML: ${reason}, on line ${error.line}.`,
      {
        hint: 'Each line is key = value, with text in quotes: provider = "openai". Save it as UTF-8.',
      },
    );
  }
}
