/** Finds a login for an HTTP remote. None is ever saved, here or through git. */

import { execFile } from "node:child_process";
import { loginOf, type Login } from "./address.ts";
import type { Reach } from "./connection.ts";

/** URLs with logins, apart by white space. Each is for its own origin alone. */
export const CREDENTIALS_VARIABLE = "REVERIE_GIT_CREDENTIALS";

export async function findLogin(url: string, reach: Reach): Promise<Login | undefined> {
  const { origin } = new URL(url);
  for (const entry of (reach.env[CREDENTIALS_VARIABLE] ?? "").split(/\s+/)) {
    const given = URL.parse(entry);
    if (given?.origin === origin) return loginOf(given);
  }
  const answer = await askGit(["credential", "fill"], `url=${url}\n\n`, reach);
  const field = (name: string) => new RegExp(`^${name}=(.*)$`, "m").exec(answer)?.[1];
  const password = field("password");
  return password === undefined ? undefined : { username: field("username") ?? "", password };
}

/** What git prints, or nothing if it fails or is not installed. No checkout's settings apply. */
export function askGit(args: string[], input: string, reach: Reach): Promise<string> {
  const env = { ...reach.env, GIT_TERMINAL_PROMPT: "0" };
  const options = { cwd: "/", env, signal: reach.signal, timeout: reach.patienceMs };
  return new Promise((resolve) => {
    const { stdin } = execFile("git", args, options, (error, out) => resolve(error ? "" : out));
    stdin?.on("error", () => {}).end(input);
  });
}
