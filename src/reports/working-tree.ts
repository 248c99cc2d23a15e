import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Lines as git prints them. They hold other people's text. */
export interface WorkingTree {
  changes: string[];
  commits: string[];
}

const PATIENCE_MS = 10_000;
const MOST_FILES = 20;
/** Looking must not write to the repository, start a watcher or fetch. */
const QUIETLY = ["core.fsmonitor=false", "core.quotePath=false", "protocol.allow=never"];

/** What is uncommitted at `cwd`, and the last commits. `undefined` if git has nothing to say there. */
export async function workingTreeAt(
  cwd: string,
  { width, signal }: { width: number; signal: AbortSignal },
): Promise<WorkingTree | undefined> {
  const git = async (...args: string[]) => {
    const all = ["--no-optional-locks", ...QUIETLY.flatMap((pair) => ["-c", pair]), ...args];
    const options = { cwd, signal, timeout: PATIENCE_MS };
    const { stdout } = await promisify(execFile)("git", all, options);
    return stdout.split("\n").filter(Boolean);
  };
  try {
    const [changes, commits] = await Promise.all([
      // Unlike `git diff`, this never refreshes the index.
      git("diff-index", "-M", `--stat=${width}`, `--stat-count=${MOST_FILES}`, "HEAD", "--"),
      git("log", "-3", "--no-color", "--no-show-signature", "--format=%h %s"),
    ]);
    return { changes, commits };
  } catch {
    // There is no git, no repository or no commit, and the rest of a summary stands without them.
    return undefined;
  }
}
