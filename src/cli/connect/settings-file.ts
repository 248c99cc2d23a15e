/** Another program's JSON file, of which reverie changes only its own entries. */

import { accessSync, constants, existsSync, lstatSync, mkdirSync } from "node:fs";
import { readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode, ReverieError } from "../../base/errors.ts";
import { ExcessError, parseJson } from "../../base/json.ts";
import { writeOutputFile } from "../../base/output-file.ts";
import { isObject, type Json, type JsonObject } from "../../sessions/events.ts";
import { without, withValue, type JsonPath } from "./json-edit.ts";

export class SettingsFile {
  readonly path: string;
  /** Where links lead. Replacing that leaves the links as they are. */
  readonly #target: string;
  readonly #found: string | undefined;
  readonly #byteOrderMark: string;
  #text: string;
  #isChanged = false;

  /** Throws unless the file is absent, blank or a JSON object. */
  constructor(path: string) {
    this.path = path;
    this.#target = targetOf(path);
    this.#found = this.#read();
    this.#byteOrderMark = this.#found?.startsWith("\ufeff") ? "\ufeff" : "";
    this.#text = this.#found?.trim() ? this.#found.slice(this.#byteOrderMark.length) : "{}\n";
    let root: Json;
    try {
      root = parseJson(this.#text) as Json;
    } catch (error) {
      if (error instanceof ExcessError) throw this.#refusal(error.reason);
      // The parser's own message may quote the file, which can hold keys.
      const position = /position (\d+)/.exec(String(error))?.[1];
      const line = position && this.#text.slice(0, Number(position)).split("\n").length;
      throw this.#refusal(`is not valid JSON${line ? ` at line ${line}` : ""}`);
    }
    if (!isObject(root)) throw this.#refusal("is not a JSON object");
  }

  get(path: JsonPath): Json | undefined {
    let held = JSON.parse(this.#text) as Json | undefined;
    for (const step of path) held = (held as JsonObject | null | undefined)?.[step];
    return held;
  }

  /** An absent one is empty, and anything of another type is refused. */
  object(path: JsonPath): JsonObject {
    const value = this.get(path);
    if (value === undefined || isObject(value)) return value ?? {};
    throw this.#refusal(`has something other than an object as ${path.join(".")}`);
  }

  list(path: JsonPath): Json[] {
    const value = this.get(path);
    if (value === undefined || Array.isArray(value)) return value ?? [];
    throw this.#refusal(`has something other than a list as ${path.join(".")}`);
  }

  /** Says whether that changed anything. */
  set(path: JsonPath, value: Json): boolean {
    if (isDeepStrictEqual(this.get(path), value)) return false;
    this.#text = withValue(this.#text, path, value);
    return (this.#isChanged = true);
  }

  /** Also removes the containers that this leaves empty. */
  remove(path: JsonPath): void {
    this.#text = without(this.#text, path);
    this.#isChanged = true;
    const above = path.slice(0, -1);
    if (above.length > 0 && Object.keys(this.get(above) ?? {}).length === 0) this.remove(above);
  }

  /** A rename would replace even a file that its owner has made read-only. */
  checkWritable(): void {
    try {
      if (this.#isChanged && this.#found !== undefined) accessSync(this.#target, constants.W_OK);
    } catch (cause) {
      throw new ReverieError("READ_ONLY", `${this.path} cannot be written.`, {
        hint: "Nothing was changed. Make it writable, and try again.",
        cause,
      });
    }
  }

  async save(): Promise<void> {
    if (!this.#isChanged) return;
    mkdirSync(dirname(this.#target), { recursive: true, mode: 0o700 });
    await writeOutputFile(this.#target, this.#contentUnlessStale());
  }

  /** Runs once the writer is watching for changes, so that no moment since reading goes unchecked. */
  *#contentUnlessStale(): Generator<string> {
    if (this.#read() !== this.#found) {
      throw new ReverieError(
        "CONFLICT",
        `${this.path} changed meanwhile, so it was not replaced.`,
        {
          hint: "Try again.",
        },
      );
    }
    yield this.#byteOrderMark + this.#text;
  }

  #read(): string | undefined {
    const stats = statSync(this.#target, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw this.#refusal("is not a regular file");
    const bytes = readFileSync(this.#target);
    const text = bytes.toString();
    if (!bytes.equals(Buffer.from(text))) throw this.#refusal("is not UTF-8 text");
    return text;
  }

  #refusal(problem: string): ReverieError {
    return new ReverieError("INVALID_CONFIG", `${this.path} ${problem}.`, {
      hint: "Nothing was changed. Put that right, and try again.",
    });
  }
}

/** It follows even a link to a file that does not exist yet. */
function targetOf(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    const isLink = existsSync(dirname(path)) && lstatSync(path, { throwIfNoEntry: false });
    return isLink ? targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
  }
}
