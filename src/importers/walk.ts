import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, messageOf } from "../base/errors.ts";
import { compareText } from "../base/text.ts";

export interface Found {
  readonly path: string;
  /** Whether the caller named it, as opposed to a folder above it. */
  readonly named: boolean;
  /** Why it is no file to read. It is `unrelated` unless it may hide sessions. */
  readonly obstacle?: { reason: string; unrelated: boolean };
}

/** All that is at or below `paths`, in name order. It follows links, and enters each folder once. */
export async function findFiles(paths: readonly string[]): Promise<Found[]> {
  const found: Found[] = [];
  const entered = new Set<string>();

  async function visit(path: string, named: boolean): Promise<void> {
    try {
      const stats = await stat(path, { bigint: true });
      const identity = `${stats.dev}:${stats.ino}`;
      if (stats.isFile()) found.push({ path, named });
      else if (!stats.isDirectory()) {
        const obstacle = { reason: "It is not a regular file.", unrelated: true };
        found.push({ path, named, obstacle });
      } else if (!entered.has(identity)) {
        entered.add(identity);
        const names = (await readdir(path)).sort(compareText);
        for (const name of names) await visit(join(path, name), false);
      }
    } catch (error) {
      const unrelated = hasCode(error, "ENOENT", "ENOTDIR", "ELOOP");
      found.push({ path, named, obstacle: { reason: reasonFor(error), unrelated } });
    }
  }

  for (const path of new Set(paths)) await visit(path, true);
  return found;
}

/** One sentence to show beside the path that `error` is about. */
export function reasonFor(error: unknown): string {
  if (hasCode(error, "ENOENT", "ENOTDIR")) return "There is no such file or folder.";
  if (hasCode(error, "EACCES", "EPERM")) return "Permission to read it is denied.";
  if (hasCode(error, "ELOOP")) return "It is a loop of symbolic links.";
  return messageOf(error);
}
