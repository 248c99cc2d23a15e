import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { realPathSoFar, stat } from "./folders.ts";
import { normalizeRemote } from "./remote.ts";

/** What the user's own git files say about a checkout. */
export interface Repository {
  /** Normalised. `undefined` when the git folder is out of reach, so that nobody can tell. */
  readonly remote: string | null | undefined;
  /** For a linked worktree, the root of its main checkout, which may have moved since. */
  readonly main?: string | undefined;
  /** When git made the repository: the time on a file that it writes once, and `mv` keeps. */
  readonly createdNs?: bigint | undefined;
}

/** The repository checked out at `root`, if there is one. */
export function readRepository(root: string): Repository | undefined {
  const gitDir = gitDirOf(root);
  if (!gitDir) return undefined;
  if (!stat(gitDir)) {
    return {
      remote: undefined,
      main: /^(.+?)([\\/]\.git)?[\\/]worktrees[\\/][^\\/]+$/.exec(gitDir)?.[1],
    };
  }
  const common = readText(join(gitDir, "commondir"));
  if (!common) return readGitDir(gitDir);
  const commonDir = realPathSoFar(resolve(gitDir, common));
  return { remote: readGitDir(commonDir).remote, main: mainRootOf(commonDir) };
}

/** Reads a git folder itself, such as a bare repository that has worktrees. */
export function readGitDir(gitDir: string): Repository {
  const urls = [...readConfig(gitDir)].filter(([key]) => /^remote\..+\.url$/.test(key));
  const [, url] = urls.find(([key]) => key === "remote.origin.url") ?? urls[0] ?? [];
  return {
    remote: url ? normalizeRemote(url) : null,
    createdNs: stat(join(gitDir, "description"))?.mtimeNs,
  };
}

export function gitDirOf(root: string): string | undefined {
  const dotGit = join(root, ".git");
  const stats = stat(dotGit);
  if (!stats) return undefined;
  if (stats.isDirectory()) return stat(join(dotGit, "HEAD")) && dotGit;
  const target = /^gitdir: (.+)/.exec(readText(dotGit))?.[1];
  return target && resolve(root, target);
}

function mainRootOf(commonDir: string): string {
  const root = resolve(commonDir, readConfig(commonDir).get("core.worktree") ?? dirname(commonDir));
  return gitDirOf(root) === commonDir ? root : commonDir;
}

/** The first value of each `section[.subsection].key`, in file order. Includes are not followed. */
function readConfig(gitDir: string): Map<string, string> {
  const config = new Map<string, string>();
  const text = readText(join(gitDir, "config")).replace(/\\\r?\n/g, "");
  let section = "";
  for (const line of text.split(/\r?\n/)) {
    const [header = "", name, subsection] = /^\s*\[([\w.-]+)(?:\s+"(.*?)")?\]/.exec(line) ?? [];
    if (name) section = name.toLowerCase() + (subsection ? `.${subsection}` : "");
    const setting = /^\s*([\w-]+)\s*=((?:\\.|"(?:\\.|[^"\\])*"|[^"\\#;])*)/;
    const [, key, value = ""] = setting.exec(line.slice(header.length)) ?? [];
    const path = key && `${section}.${key.toLowerCase()}`;
    if (path && !config.has(path)) config.set(path, value.trim().replace(/\\(.)|"/g, "$1"));
  }
  return config;
}

/** Empty unless `file` is a regular file. */
function readText(file: string): string {
  const isFile = stat(file)?.isFile();
  return isFile ? readFileSync(file, "utf8").replaceAll("\0", "").trimEnd() : "";
}
