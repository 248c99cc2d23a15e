import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { buildSync } from "esbuild";
import { firstParents } from "../../src/store/objects/commit.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { append, contentsOf, logOf, newGitDir, packFiles, withStore } from "./support/stores.js";

const SUCCESS = { status: 0, stderr: "" };
const children = [];
let worker;

beforeAll(() => {
  const folder = scratchFolder("worker");
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  worker = join(folder, "worker.mjs");
  buildSync({
    entryPoints: ["test/store/support/worker.js"],
    outfile: worker,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
});
afterEach(() => children.splice(0).forEach((child) => child.kill("SIGKILL")));

function start(...args) {
  const child = spawn(process.execPath, [worker, ...args.map(String)]);
  children.push(child);
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  const result = ended.then(([[status], stderr]) => ({ status, stderr }));
  return {
    pid: child.pid,
    lines: createInterface({ input: child.stdout })[Symbol.asyncIterator](),
    result,
    stop: () => child.stdin.end() && result,
    kill: () => child.kill("SIGKILL") && result,
  };
}

test("sweeps drop nothing that other processes write, or write again", async () => {
  const gitDir = newGitDir();
  const sweeper = start("sweep", gitDir);
  const jobs = ["count", "revive", "revive", "movePair"];
  const results = await Promise.all(jobs.map((job) => start(job, gitDir, 30).result));
  expect([...results, await sweeper.stop()]).toEqual(Array(5).fill(SUCCESS));
  expect(await withStore(gitDir, contentsOf)).toMatchObject({
    "refs/heads/counter": "+".repeat(30),
    "refs/heads/left": "+".repeat(30),
  });
  expectSoundRepository(gitDir);
});

test("writers lose no update and readers see no half while others fold and repack", async () => {
  const gitDir = newGitDir();
  const bystanders = ["read", "read", "fold"].map((job) => start(job, gitDir));
  const jobs = ["count", "count", "count", "movePair", "movePair"];
  const results = await Promise.all(jobs.map((job) => start(job, gitDir, 60).result));
  results.push(...(await Promise.all(bystanders.map(({ stop }) => stop()))));

  expect(results).toEqual(results.map(() => SUCCESS));
  const count = (ref) => Number(git(gitDir, "rev-list", "--count", ref));
  expect(["counter", "left", "refs/local/right"].map(count)).toEqual([180, 120, 120]);
  expect(packFiles(gitDir, ".pack").length).toBeLessThan(20);
  expectSoundRepository(gitDir);
});

test("30 processes that start on an empty home all succeed", async () => {
  const gitDir = join(newGitDir(), "../home/store.git");
  const workers = Array.from({ length: 30 }, () => start("count", gitDir, 1));
  expect(await Promise.all(workers.map(({ result }) => result))).toEqual(
    workers.map(() => SUCCESS),
  );
  expect(git(gitDir, "rev-list", "--count", "counter")).toBe("30");
  expectSoundRepository(gitDir);
});

test("all that was acknowledged survives kill -9", async () => {
  const gitDir = newGitDir();
  const acknowledged = [];
  for (let round = 1; round <= 8; round++) {
    const writer = start("acknowledge", gitDir);
    let heard = 0;
    for await (const commit of writer.lines) {
      acknowledged.push(commit);
      if (++heard === round) void writer.kill();
    }
    expect(await writer.result).toEqual({ status: null, stderr: "" });
  }

  await withStore(gitDir, async (store) => {
    const history = [...firstParents(store, store.ref("refs/heads/left"))].map(([oid]) => oid);
    expect(history).toEqual(expect.arrayContaining(acknowledged));
    await append(store, "after");
    expect(contentsOf(store)["refs/heads/left"]).toHaveLength(history.length);
  });
  expect(await withStore(gitDir, logOf)).toBe("after");
  expectSoundRepository(gitDir);
});

test("a claim names the process that holds it, and ends with kill -9", () =>
  withStore(newGitDir(), async (store) => {
    const claims = store.claims("session");
    const holder = start("claim", store.gitDir, "one");
    await holder.lines.next();
    expect(await claims.take("one", { pid: 0 })).toEqual({ heldBy: { pid: holder.pid } });
    expect([...(await claims.holders())]).toEqual([["one", { pid: holder.pid }]]);

    await holder.kill();
    expect((await claims.holders()).size).toBe(0);
    const { claim } = await claims.take("one", { pid: 0 });
    await claim.release();
  }));

test("a process that keeps looking at claims never makes a take fail", () =>
  withStore(newGitDir(), async (store) => {
    const claims = store.claims("session");
    const { claim: other } = await claims.take("other", { pid: 0 });
    const looker = start("look", store.gitDir);
    await looker.lines.next();
    for (let round = 0; round < 100; round++) {
      const taken = await claims.take("one", { round });
      expect(taken).toHaveProperty("claim");
      await taken.claim.release();
    }
    expect(await looker.stop()).toEqual(SUCCESS);
    await other.release();
  }));
