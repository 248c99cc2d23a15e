import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hasCode, ReverieError } from "../base/errors.ts";
import { temporaryBeside, writeOutputFile } from "../base/output-file.ts";
import { readConfigText } from "./file.ts";

/**
 * Writes `edited` if `file` still holds `text`, and otherwise throws `CONFLICT`. It needs no lock.
 * Each writer makes its temporary file, removes those of others, and only then checks the text. So a
 * writer that is overtaken after its check has nothing left to rename, however long it was paused.
 */
export async function replaceConfigText(file: string, text: string, edited: string): Promise<void> {
  const folder = dirname(file);
  const prefix = `.${basename(file)}.reverie-`;
  const temporary = temporaryBeside(file, prefix);
  // It runs once the temporary file is open.
  function* content() {
    for (const name of readdirSync(folder)) {
      if (name.startsWith(prefix) && name !== basename(temporary))
        rmSync(join(folder, name), { force: true });
    }
    if (readConfigText(file) !== text) throw overtaken(file);
    yield edited;
  }
  try {
    await writeOutputFile(file, content(), { temporary });
  } catch (error) {
    throw hasCode(error, "NOT_FOUND") && existsSync(folder) ? overtaken(file) : error;
  }
}

function overtaken(file: string): ReverieError {
  return new ReverieError("CONFLICT", `${file} was edited meanwhile, so it was not replaced.`, {
    hint: "Try again.",
  });
}
