import { readFileSync, statSync } from "node:fs";
import { parse, TomlError } from "smol-toml";
import { explainSystemError, ReverieError, unlessMissing } from "../base/errors.ts";
import { checkShape, ExcessError } from "../base/json.ts";
import { LARGEST, MOST, shownLimit } from "../base/limits.ts";
import { parseValues, type Config } from "./keys.ts";

/** A missing file is an empty one. */
export function readConfigText(path: string): string {
  try {
    const stats = unlessMissing(() => statSync(path));
    if (!stats) return "";
    // A cloned project's file may be a link to anything, such as a device that never ends.
    if (stats.isFile() && stats.size <= LARGEST.configFile)
      return new TextDecoder().decode(readFileSync(path));
    throw new ReverieError(
      "INVALID_CONFIG",
      `${path} is not a regular file of at most ${shownLimit("configFile")}.`,
      {
        hint: "Replace it, or remove it.",
      },
    );
  } catch (error) {
    throw explainSystemError(error, path);
  }
}

export function parseConfigText(text: string, path: string): Partial<Config> {
  return parseValues(parseToml(text, path), path);
}

export function parseToml(text: string, path: string): Record<string, unknown> {
  try {
    // It would keep CRLF in a command of several lines, which a shell takes for text.
    const tables = parse(text.replaceAll("\r\n", "\n"));
    checkShape(tables, path, MOST.valueLevels);
    // The parser's tables have no prototype, and would not compare as equal to plain objects.
    return structuredClone(tables);
  } catch (error) {
    if (error instanceof ExcessError)
      throw new ReverieError("INVALID_CONFIG", error.message, { hint: "No setting is so deep." });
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
