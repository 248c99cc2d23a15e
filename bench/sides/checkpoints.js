/**
 * Checkpoints of `tree`, by reverie and by shadow git. Each keeps its own in `folder`. The two take
 * turns at one tree, so each first catches up, untimed, with what the other changed.
 */

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resetFolder } from "../harness/folders.js";
import { INTERNALS } from "../harness/internals.js";
import { stopwatch } from "../harness/stopwatch.js";

const { Store, Workspace } = await import(INTERNALS);

const OCCASION = { session: "bench", seq: 1, turn_id: null, tool: "bench" };

let edits = 0;
let opened;

/** The next of the tree's source files, and content for it that no store has seen. */
function nextEdit({ folder, sources }) {
  const file = join(folder, sources[edits++ % sources.length]);
  const before = readFileSync(file);
  const kept = before.toString().replace(/\n\/\/ edit .*$/, "");
  return { file, before, after: Buffer.from(`${kept}\n// edit ${crypto.randomUUID()}`) };
}

function open({ folder, tree }) {
  const onWarning = ({ message }) => {
    console.error(`reverie warned: ${message}`);
    process.exit(1);
  };
  const store = new Store({ gitDir: join(folder, "store.git"), onWarning });
  const options = {
    root: tree.folder,
    checkout: "bench",
    home: folder,
    userHome: process.env.HOME,
  };
  return new Workspace(store, options);
}

function git({ folder, tree, path }, ...args) {
  const env = { PATH: path, HOME: process.env.HOME, GIT_CONFIG_NOSYSTEM: "1" };
  const options = { cwd: tree.folder, env, encoding: "utf8", maxBuffer: 1 << 30 };
  return execFileSync("git", [`--git-dir=${folder}`, ...args], options);
}

function shadow(place) {
  git(place, "--work-tree=.", "add", "-A");
  return git(place, "write-tree").trim();
}

/** Both sides' work is counted by stock git. */
function count(place, ...args) {
  return git(place, ...args).split("\n").length - 1;
}

async function countInStore(place, store, ...args) {
  await store.fold();
  return count({ ...place, folder: store.gitDir }, ...args);
}

const changed = (from, to) => ["diff-tree", "-r", "--name-only", from, to];

export async function first(place) {
  resetFolder(place.folder);
  const elapsed = stopwatch();
  const workspace = open(place);
  await workspace.watch(OCCASION);
  const ms = elapsed();
  const { store } = workspace;
  const [tip] = store.snapshot().list("refs/workspaces/").values();
  const files = await countInStore(place, store, "ls-tree", "-r", tip);
  await store.close();
  return { ms, count: files };
}

export function firstShadow(place) {
  resetFolder(place.folder);
  git(place, "init", "--quiet", "--bare");
  const elapsed = stopwatch();
  const tree = shadow(place);
  return { ms: elapsed(), count: count(place, "ls-tree", "-r", tree) };
}

/** Leaves what a process that has run one command would. */
export async function prepare(place) {
  const workspace = open(place);
  const close = await workspace.watch(OCCASION);
  await close();
  await workspace.store.close();
}

export async function edit(place) {
  const workspace = (opened ??= open(place));
  const { file, before, after } = nextEdit(place.tree);
  const elapsed = stopwatch();
  const checkpoint = await workspace.write(OCCASION, file, after, before);
  const ms = elapsed();
  const difference = changed(checkpoint.before, checkpoint.after);
  return { ms, count: await countInStore(place, workspace.store, ...difference) };
}

/** One snapshot for each edit: the last one serves as the state before. */
export function editShadow(place) {
  const start = shadow(place);
  const { file, after } = nextEdit(place.tree);
  const elapsed = stopwatch();
  writeFileSync(file, after);
  const end = shadow(place);
  return { ms: elapsed(), count: count(place, ...changed(start, end)) };
}

export async function command(place) {
  const workspace = (opened ??= open(place));
  const catchUp = await workspace.watch(OCCASION);
  await catchUp();
  const { file, after } = nextEdit(place.tree);
  const elapsed = stopwatch();
  const close = await workspace.watch(OCCASION);
  writeFileSync(file, after);
  const checkpoint = await close();
  const ms = elapsed() / 2;
  const difference = changed(checkpoint.before, checkpoint.after);
  return { ms, count: await countInStore(place, workspace.store, ...difference) };
}

export function commandShadow(place) {
  shadow(place);
  const { file, after } = nextEdit(place.tree);
  const elapsed = stopwatch();
  const start = shadow(place);
  writeFileSync(file, after);
  const end = shadow(place);
  return { ms: elapsed() / 2, count: count(place, ...changed(start, end)) };
}

/** Call it in a new process. */
export async function firstOfProcess(place) {
  const elapsed = stopwatch();
  const workspace = open(place);
  const close = await workspace.watch(OCCASION);
  const ms = elapsed();
  await close();
  await workspace.store.close();
  return ms;
}
