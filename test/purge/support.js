import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const SECRET = "hunter2-plum";
export const YES = { confirm: () => true };

/** Where stock git, or a search of every file under the home, finds `text`. */
export function tracesOf({ home, gitDir }, text) {
  const args = ["--git-dir", gitDir, "cat-file", "--batch-all-objects", "--batch"];
  const objects = execFileSync("git", args, { maxBuffer: 1 << 30 });
  const files = readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return [
    ...(objects.includes(text) ? ["objects"] : []),
    ...files.filter((path) => readFileSync(path).includes(text)),
  ];
}

export async function everyEvent(reverie, id) {
  return [...(await reverie.sessions.read(id)).events()];
}
