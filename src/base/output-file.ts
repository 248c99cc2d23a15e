import { randomBytes } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { lstatSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { explainSystemError, hasCode, ReverieError } from "./errors.ts";
import { syncFolder } from "./sync-folder.ts";

/**
 * Writes `text` to `path` so that the path holds either all of it or what it held before. It
 * replaces only a regular file, and only if that file has not changed since the call began. The
 * new file has the old one's mode, unless it `isPrivate` or there was none.
 */
export async function writeOutputFile(
  path: string,
  text: Iterable<string> | AsyncIterable<Buffer>,
  { isPrivate = false, temporary = temporaryBeside(path) } = {},
): Promise<void> {
  const look = () => lstatSync(path, { bigint: true, throwIfNoEntry: false });
  try {
    const before = look();
    if (before && !before.isFile()) {
      throw new ReverieError("UNSAFE", `${path} is not a regular file, so it was not replaced.`, {
        hint: "Name a new file, or a regular file to replace.",
      });
    }
    const mode = before && !isPrivate ? Number(before.mode) & 0o777 : 0o600;
    const file = await open(temporary, "wx", mode);
    try {
      // The umask may have taken from the mode that it was opened with.
      if (before) await file.chmod(mode);
      await writeFile(file, text).then(() => file.sync());
      if (identity(look()) !== identity(before)) {
        throw new ReverieError("CONFLICT", `${path} changed meanwhile, so it was not replaced.`, {
          hint: "Check what it holds now, then try again.",
        });
      }
      await rename(temporary, path);
      syncFolder(dirname(path));
    } finally {
      await file.close();
      await rm(temporary, { force: true });
    }
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) throw explainSystemError(error, path);
    throw new ReverieError("NOT_FOUND", `There is no folder ${dirname(path)}.`, {
      hint: "Make it first, or choose another place.",
    });
  }
}

export function temporaryBeside(path: string, prefix = ".reverie-"): string {
  return join(dirname(path), `${prefix}${randomBytes(6).toString("hex")}.tmp`);
}

function identity(stats: BigIntStats | undefined): string | undefined {
  return stats && [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
}
