/** Keeps file tools inside the workspace. */

import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { hasCode, unlessMissing } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { isWithin, rawPath } from "../../../workspace/paths.ts";
import type { Workspace } from "../../../workspace/workspace.ts";
import type { Workbench } from "../workbench.ts";
import { refusal } from "../tool.ts";

export interface Located {
  /** Absolute, with no link in it. It need not exist. */
  file: string;
  /** The same, from the workspace's root. */
  path: string;
  /** From the root too, as it was named before links were resolved. */
  alias: string;
  /** For messages. */
  name: string;
}

const MOST_LINKS = 40;

/** Settings and start-up files, through which an edit could allow or run something. */
const SENSITIVE =
  /(^|\/)(\.(reverie|claude|codex|vscode|husky|githooks|ssh)(\/|$)|\.(envrc|gitconfig|mcp\.json|profile|bashrc|bash_profile|zshrc|zshenv|zprofile)$)/i;

/** Refuses a path that leads out of the workspace, or that no tool or no rule lets be used so. */
export function locate(bench: Workbench, given: string, use: "read" | "write"): Located {
  const { workspace, gate, cwd } = bench;
  const { root } = workspace;
  const name = quote(given);
  if (given.includes("\0")) throw refusal("The path has a NUL character.");
  const named = resolve(cwd, given);
  const file = resolveLinks(named);
  if (!isWithin(file, root)) throw refusal(`${name} is outside the workspace, ${root}.`);

  const path = relative(root, file);
  const alias = isWithin(named, root) ? relative(root, named) : path;
  const problem = isOurs(workspace, file)
    ? "is one of reverie's own files"
    : use === "write" &&
      (workspace.forbidden(rawPath(path)) ?? workspace.forbidden(rawPath(alias)));
  if (problem) throw refusal(`${name} ${problem}.`);
  gate.refuseIfDenied(use, path, alias);
  return { file, path, alias, name };
}

/** Configuration counts wherever its links lead, as into a repository of dotfiles. */
export function isSensitive(workspace: Workspace, { file, path, alias }: Located): boolean {
  if (SENSITIVE.test(path) || SENSITIVE.test(alias)) return true;
  return [homeOf(workspace), join(workspace.root, ".reverie")].some(
    (folder) => resolveLinks(join(folder, "config.toml")) === file,
  );
}

function isOurs(workspace: Workspace, file: string): boolean {
  const home = homeOf(workspace);
  return isWithin(file, home) && !workspace.root.startsWith(join(home, "worktrees/"));
}

function homeOf({ store }: Workspace): string {
  return realpathSync.native(dirname(store.gitDir));
}

/** As `realpath`, for a path whose end is missing or is a link to something missing. */
function resolveLinks(path: string, links = { left: MOST_LINKS }): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) throw error;
  }
  const folder = resolveLinks(dirname(path), links);
  const file = join(folder, basename(path));
  if (!unlessMissing(() => lstatSync(file))?.isSymbolicLink()) return file;
  if (--links.left < 0) throw refusal("The path has too many links.");
  return resolveLinks(resolve(folder, readlinkSync(file)), links);
}
