import { closeSync, fsyncSync, openSync } from "node:fs";
import { hasCode } from "./errors.ts";

/** Makes the names in a folder outside the store survive a power cut, where that can be done. */
export function syncFolder(path: string | Buffer): void {
  try {
    const folder = openSync(path, "r");
    try {
      fsyncSync(folder);
    } finally {
      closeSync(folder);
    }
  } catch (error) {
    // A folder that may be written need not be readable, and not every file system can sync one.
    if (!hasCode(error, "EACCES", "EINVAL", "ENOTSUP")) throw error;
  }
}
