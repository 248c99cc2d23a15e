/** Syncing with `remote`, which is `remote.git` in `scratch`: by reverie, and by stock git. */

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { resetFolder } from "../harness/folders.js";
import { stopwatch } from "../harness/stopwatch.js";
import { command } from "./processes.js";

const BRANCHES = "refs/heads/*:refs/heads/*";

export async function firstPush(place) {
  const path = emptyRepository(place, "remote.git");
  const { ms } = await command({ ...place, args: ["sync", place.remote, "--yes"] });
  git(place, path, "gc", "--quiet");
  return { ms };
}

export function stockPush(place) {
  emptyRepository(place, "stock.git");
  const elapsed = stopwatch();
  git(place, join(place.folder, "store.git"), "push", "--quiet", place.remote, BRANCHES);
  return { ms: elapsed() };
}

export async function quietSync(place) {
  const { ms, opening } = await command({ ...place, args: ["sync"] });
  if (!opening.startsWith("Up to date")) throw new Error(`Something was new: ${opening}`);
  return { ms };
}

export async function fetchAndPush(place) {
  const mirror = join(place.scratch, "mirror.git");
  const elapsed = stopwatch();
  git(place, mirror, "fetch", "--quiet");
  git(place, mirror, "push", "--quiet");
  await command({ ...place, args: ["--version"] });
  return { ms: elapsed() };
}

export async function firstSync(place) {
  const folder = resetFolder(join(place.scratch, "new-home"));
  const { ms } = await command({ ...place, folder, args: ["sync", place.remote, "--yes"] });
  return { ms, count: sessionsIn(place, join(folder, "store.git")) };
}

export function clone(place) {
  const mirror = resetFolder(join(place.scratch, "mirror.git"));
  const elapsed = stopwatch();
  git(place, place.scratch, "clone", "--quiet", "--mirror", "--no-local", place.remote, mirror);
  return { ms: elapsed(), count: sessionsIn(place, mirror) };
}

function emptyRepository(place, name) {
  git(place, place.scratch, "init", "--quiet", "--bare", name);
  const path = join(place.scratch, name);
  // Or git would go on packing in the background, while something else is timed.
  git(place, path, "config", "receive.autogc", "false");
  return path;
}

function sessionsIn(place, gitDir) {
  return git(place, gitDir, "for-each-ref", "refs/heads/sessions").split("\n").length - 1;
}

function git({ env }, cwd, ...args) {
  return execFileSync("git", args, { cwd, env, encoding: "utf8", maxBuffer: 1 << 30 });
}
