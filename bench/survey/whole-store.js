/** The commands that have to read all of a store, or all of Long. Each line runs once. */

import { execFileSync } from "node:child_process";
import { environmentOf, timedShell } from "./shell.js";

export const WHOLE_STORE_COMMANDS = [
  ...["sessions export", "stats", "doctor", "backup", "restore"],
  ...["sync", "remotes forget", "gc", "purge"],
];

export async function wholeStore(site, timings) {
  const run = timedShell(site, timings);
  const { names } = site;
  names.REMOTE = `${names.FILES}/remote.git`;
  execFileSync("git", ["init", "--quiet", "--bare", names.REMOTE], { env: environmentOf(site) });

  await run("sessions export LONG --output FILES/long.md");
  await run("stats");
  await run("doctor");
  await run("backup FILES/backup.bundle");
  await run("restore FILES/backup.bundle");
  await run("sync REMOTE --yes");
  await run("sync", { work: "sync, with nothing new" });
  await run("remotes forget REMOTE");
  await run("gc");
  await run("gc", { work: "gc, with nothing to do" });
  await run("purge --session SHORT --yes");
  timings.requireAll(WHOLE_STORE_COMMANDS, (name, line) => line.startsWith(name));
}
