import { mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { explainSystemError, hasCode, ReverieError, unlessMissing } from "../base/errors.ts";
import { writeOutputFile } from "../base/output-file.ts";
import { parseValues, type Config, type ConfigKey } from "./keys.ts";
import { forProvider } from "./layers.ts";

const LARGEST_FILE_BYTES = 1 << 20;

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

/**
 * Sets or, with `undefined`, removes one key. The file's comments and other lines stay, but
 * keys that were for the provider before become comments. Returns those.
 */
export async function editConfigFile(
  path: string,
  key: ConfigKey,
  value: unknown,
): Promise<string[]> {
  const { lock } = (await import("proper-lockfile")).default;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // People keep this file as a link into their dotfiles. The link must survive.
    const file = unlessMissing(() => realpathSync(path)) ?? path;
    const release = await lock(file, {
      realpath: false,
      retries: { retries: 40, minTimeout: 20, maxTimeout: 400 },
    });
    try {
      const { edited, retired } = withKey(readConfigText(file), path, key, value);
      await writeOutputFile(file, [edited]);
      return retired;
    } finally {
      await release();
    }
  } catch (error) {
    if (!hasCode(error, "ELOCKED")) throw explainSystemError(error, path);
    throw new ReverieError("BUSY", `Another process is editing ${path}.`, { hint: "Try again." });
  }
}

function withKey(text: string, path: string, key: ConfigKey, value: unknown) {
  const { [key]: old, ...others } = parseToml(text, path);
  const kept =
    key === "provider"
      ? forProvider(others, old as string | undefined, value as string | undefined)
      : others;
  const retired = Object.keys(others).filter((name) => !(name in kept));

  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const keyOf = (line: string) => /^\s*["']?(\w+)["']?\s*=/.exec(line)?.[1] ?? "";
  const lines = (text.trim() === "" ? [] : text.trimEnd().split(newline)).map((line) =>
    retired.includes(keyOf(line)) ? `# ${line}` : line,
  );
  const row = lines.findIndex((line) => keyOf(line) === key);
  const comment = /\s+#[^"']*$/.exec(lines[row] ?? "")?.[0] ?? "";
  const replacement = value === undefined ? [] : [stringify({ [key]: value }).trim() + comment];
  lines.splice(row < 0 ? lines.length : row, rowsOfValue(lines, row), ...replacement);

  const edited = lines.map((line) => line + newline).join("");
  const expected = value === undefined ? kept : { ...kept, [key]: value };
  if (isDeepStrictEqual({ ...parseToml(edited, path) }, expected)) return { edited, retired };
  throw new ReverieError(
    "INVALID_CONFIG",
    `${path} is not a plain list of keys, so it was not changed.`,
    {
      hint: `Edit ${key} in it by hand.`,
    },
  );
}

/** How many lines the key at `row` takes, as a list may take several. */
function rowsOfValue(lines: string[], row: number): number {
  for (let end = row + 1; row >= 0 && end <= lines.length; end++) {
    try {
      parse(lines.slice(row, end).join("\n"));
      return end - row;
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
    }
  }
  return 1;
}

function parseToml(text: string, path: string): Record<string, unknown> {
  try {
    return parse(text);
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
