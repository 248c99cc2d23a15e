/** Git worktrees that reverie makes for sessions. Only this needs the git program. */

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { promisify } from "node:util";
import { hasCode, ReverieError } from "../base/errors.ts";
import { bareOf, shortId } from "../base/ids.ts";
import { oneLine, plural } from "../base/text.ts";
import type { Workplace } from "../projects/projects.ts";
import { isWithin } from "./paths.ts";

export interface Worktree {
  path: string;
  branch: string;
  /** What is in it and nowhere else, as phrases such as "2 uncommitted files". */
  work: string[];
}

/** Checks out `from`'s HEAD on a new branch below `folder`, and returns the same subfolder there. */
export async function addWorktree(folder: string, from: Workplace) {
  const { root, name, subfolder } = from;
  await git(root, "rev-parse", "--verify", "HEAD").catch((cause: unknown) => {
    if (!hasCode(cause, "IO")) throw cause;
    throw new ReverieError("INVALID_INPUT", `${root} is not a git repository with a commit.`, {
      hint: "A worktree starts from HEAD. Commit first, or leave out --worktree.",
      cause,
    });
  });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const words = name.match(/[a-z0-9]+/gi) ?? [];
  const path = join(
    realpathSync(folder),
    [...words.slice(0, 4), bareOf(shortId("w")).slice(0, 6)].join("-"),
  );
  await git(root, "worktree", "add", "--quiet", "-b", branchOf(path), path, "HEAD");
  // Git does not check out a folder that holds nothing that it tracks.
  mkdirSync(join(path, subfolder), { recursive: true });
  const leftBehind = (await git(root, "status", "--porcelain", "-z")) !== "";
  return { path, cwd: join(path, subfolder), leftBehind };
}

/** The worktree below `folder` that holds `cwd`, if one still does. */
export async function worktreeAt(folder: string, cwd: string): Promise<Worktree | undefined> {
  const real = existsSync(folder) && realpathSync(folder);
  if (!real || cwd === real || !isWithin(cwd, real)) return undefined;
  const path = join(real, relative(real, cwd).split("/")[0] ?? "");
  if (!existsSync(join(path, ".git"))) return undefined;

  const options = [
    "--porcelain",
    "-z",
    "--no-renames",
    "--ignored",
    "--untracked-files=normal",
    "--ignore-submodules=none",
  ];
  const entries = (await git(path, "status", ...options)).split("\0").filter(Boolean);
  const ignored = entries.filter((entry) => entry.startsWith("!!")).map((entry) => entry.slice(3));
  const uncommitted = entries.length - ignored.length;
  const unmerged = await unmergedIn(path, "HEAD", `--branches=${branchOf(path)}*`);
  const work = [
    uncommitted > 0 && plural(uncommitted, "uncommitted path"),
    unmerged > 0 && plural(unmerged, "unmerged commit"),
    ignored.length > 0 && `ignored files (${oneLine(ignored.join(", "), 80)})`,
  ].filter((phrase) => phrase !== false);
  return { path, branch: branchOf(path), work };
}

/** Removes it whatever it holds. Its branch stays if that has commits that no other has. */
export async function removeWorktree({ path, branch }: Worktree): Promise<{ keptBranch: boolean }> {
  const repository = await git(path, "rev-parse", "--path-format=absolute", "--git-common-dir");
  const keptBranch = (await unmergedIn(path, `--branches=${branch}*`)) > 0;
  const hasBranch = (await git(path, "branch", "--list", branch)) !== "";
  await git(repository, "worktree", "remove", "--force", path);
  if (hasBranch && !keptBranch) await git(repository, "branch", "--delete", "--force", branch);
  return { keptBranch };
}

/** How many commits `tips` lead to that no other branch, remote or tag does. */
async function unmergedIn(path: string, ...tips: string[]): Promise<number> {
  const others = [`--exclude=${branchOf(path)}`, "--branches", "--remotes", "--tags"];
  return Number(await git(path, "rev-list", "--count", ...tips, "--not", ...others));
}

function branchOf(path: string): string {
  return `reverie/${basename(path)}`;
}

async function git(cwd: string, ...args: string[]): Promise<string> {
  try {
    // Merely looking must not rewrite the index of the user's checkout.
    const all = ["--no-optional-locks", "-C", cwd, ...args];
    const { stdout } = await promisify(execFile)("git", all, { maxBuffer: 1 << 28 });
    return stdout.replace(/\n$/, "");
  } catch (cause) {
    if (hasCode(cause, "ENOENT"))
      throw new ReverieError("NOT_FOUND", "Worktrees need git, which was not found.", {
        hint: "Install it.",
        cause,
      });
    const said = oneLine((cause as { stderr?: string }).stderr ?? "", 300);
    throw new ReverieError("IO", `git ${args[0] ?? ""} failed in ${cwd}: ${said}`, {
      hint: "Put that right with git, then try again.",
      cause,
    });
  }
}
