/** What a command may have changed that no rewind can bring back. */

import { shownLimit } from "../base/limits.ts";
import { oneLine } from "../base/text.ts";
import { shownPath } from "./paths.ts";
import type { Skipped } from "./scan/snapshot.ts";

export interface Unprotected {
  /** Why, as a clause. */
  reason: string;
  /** The first few. There are none if the whole workspace is unprotected. */
  paths: string[];
  /** How many there are in all. */
  count: number;
  /** Whether the command is known to have changed them. A change inside a folder may go unseen. */
  changed: boolean;
}

const PATHS_KEPT = 8;
const REASONS: Record<Exclude<Skipped["reason"], "store">, string> = {
  ignored: "ignored files",
  "too-large": `files over ${shownLimit("workspaceFile")}`,
  unreadable: "files that cannot be read",
  special: "sockets, pipes and devices",
  git: "git's own files",
};

export function wholeWorkspace(reason: string): Unprotected[] {
  return [{ reason, paths: [], count: 0, changed: false }];
}

/** From what the scans before and after a command left out. */
export function unprotectedBetween(before: Skipped[], after: Skipped[]): Unprotected[] {
  const stampsOf = (skipped: Skipped[]) => new Map(skipped.map(({ path, stamp }) => [path, stamp]));
  const [old, now] = [stampsOf(before), stampsOf(after)];
  const groups = new Map<string, Unprotected>();
  for (const { path, reason } of new Map(
    [...before, ...after].map((one) => [one.path, one]),
  ).values()) {
    const changed = old.get(path) !== now.get(path);
    // Nearly every workspace has a .git, which is worth a word only when a command touched it.
    if (reason === "store" || (reason === "git" && !changed)) continue;
    const key = `${reason} ${String(changed)}`;
    const group = groups.get(key) ?? { reason: REASONS[reason], paths: [], count: 0, changed };
    groups.set(key, group);
    if (group.count++ < PATHS_KEPT) group.paths.push(shownPath(path));
  }
  return [...groups.values()];
}

export function describeUnprotected({ reason, paths, count, changed }: Unprotected): string {
  if (count === 0) return `${reason}, so a rewind cannot undo what commands do in it.`;
  const more = count > paths.length ? ` and ${count - paths.length} more` : "";
  const list = oneLine(paths.join(", "), 300) + more;
  return changed
    ? `A command changed ${reason}, which a rewind cannot restore: ${list}.`
    : `A rewind cannot undo what commands do to ${reason}: ${list}.`;
}
