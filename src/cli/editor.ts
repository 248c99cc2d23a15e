import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ReverieError } from "../base/errors.ts";
import { usageError } from "./command.ts";

/**
 * Lets the user edit `text` in their editor, and hands the result to `save`. If that fails, the
 * file stays, and the error says where.
 */
export async function editText<T>(
  name: string,
  text: string,
  hasTerminal: boolean,
  save: (edited: string) => Promise<T>,
): Promise<T> {
  const editor = process.env.VISUAL || process.env.EDITOR || (hasTerminal ? "vi" : undefined);
  if (!editor)
    throw usageError(
      "There is no editor to open.",
      "Set EDITOR, or give the new text after the id.",
    );

  const folder = mkdtempSync(join(tmpdir(), "reverie-"));
  const path = join(folder, name);
  writeFileSync(path, `${text}\n`);
  // As for git, the setting is a shell command. Its output must not mix with the result.
  const { status } = spawnSync("sh", ["-c", `${editor} "$@"`, editor, path], { stdio: [0, 2, 2] });
  try {
    if (status !== 0) {
      throw new ReverieError("IO", `The editor ${editor} failed, so nothing was changed.`, {
        hint: "Check VISUAL and EDITOR.",
      });
    }
    const saved = await save(new TextDecoder().decode(readFileSync(path)));
    rmSync(folder, { recursive: true });
    return saved;
  } catch (error) {
    if (!(error instanceof ReverieError)) throw error;
    throw new ReverieError(error.code, error.message, {
      hint: `Your text is kept in ${path}. ${error.hint}`,
      cause: error,
    });
  }
}
