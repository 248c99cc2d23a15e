import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeCommit } from "../../src/store/objects/commit.ts";
import { treeOf } from "../../src/store/branch.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { seededBytes, SimulatedDisk, systemError } from "../support/simulated-disk.js";
import * as stores from "./support/stores.js";

const { append, commitText, contentsOf, failure, logOf, MAIN, newGitDir, packFiles } = stores;
const GONE = "refs/heads/gone";
const noise = (seed, length) => seededBytes(seed, length).toString("hex");
const opened = [];
const open = (...args) => opened[opened.push(stores.openStore(...args)) - 1];
afterEach(() => Promise.all(opened.splice(0).map((store) => store.close())));

const move = (store, ref, to) =>
  store.transact((draft) => draft.update(ref, { from: draft.ref(ref), to }));

async function holdsText(store, text) {
  for await (const { object } of store.everyObject()) if (object.data.includes(text)) return true;
  return false;
}

/** One pack in which what stays is a delta on what goes. */
async function withGarbage(store, size = 2000) {
  const kept = await append(store, noise(1, size));
  await move(store, GONE, kept);
  const gone = await append(store, "hunter2-plum", GONE);
  await store.fold();
  await move(store, GONE, undefined);
  return gone;
}

test.each([2000, 600_000])(
  "drops what no ref reaches, and rebuilds deltas on it (%i)",
  async (size) => {
    const store = open();
    await withGarbage(store, size);
    expect(await holdsText(store, "hunter2-plum")).toBe(true);
    expect((await store.sweep()).objects.dropped).toBe(4);
    expect(await holdsText(store, "hunter2-plum")).toBe(false);
    expect(contentsOf(open(store.gitDir))).toEqual({ [MAIN]: noise(1, size) });
    expectSoundRepository(store.gitDir);
    expect(git(store.gitDir, "fsck", "--unreachable")).toBe("");
  },
);

test("leaves alone a pack that has nothing to drop, unless asked to merge", async () => {
  const store = open();
  await append(store, "first", "refs/heads/other");
  await store.fold();
  const [clean] = packFiles(store.gitDir, ".pack");
  await withGarbage(store);
  await store.sweep();
  expect(packFiles(store.gitDir, ".pack")).toContain(clean);
  expect((await store.sweep({ merge: true })).packs).toEqual({ before: 2, after: 1 });
});

test("clears what git and dead processes left, but not a job's files in use", async () => {
  const store = open();
  const { gitDir } = store;
  await withGarbage(store);
  await store.fold();
  git(
    gitDir,
    "tag",
    "-a",
    "-m",
    "loose",
    "tagged",
    git(gitDir, "commit-tree", "-m", "x", `${MAIN}^{tree}`),
  );
  git(gitDir, "commit-tree", "-m", "hunter2-plum", `${MAIN}^{tree}`);
  git(gitDir, "commit-graph", "write", "--reachable");
  git(gitDir, "multi-pack-index", "write");
  const litter = [
    "objects/pack/tmp_fold_pack",
    "objects/pack/pack-ab.pack",
    "objects/pack/pack-cd.idx",
    `objects/pack/${basename(packFiles(gitDir, ".pack")[0], ".pack")}.keep`,
    "reverie/journal.torn-00-20",
    "reverie/tmp/dead/deep/file",
  ];
  const staying = ["reverie/tmp/alive/file", "reverie/damaged/file"];
  for (const path of [...litter, ...staying]) {
    mkdirSync(join(gitDir, path, ".."), { recursive: true });
    writeFileSync(join(gitDir, path), "left");
  }
  await store.withLock("alive", () => store.sweep());

  const left = readdirSync(gitDir, { recursive: true });
  expect(left.filter((path) => [...litter, ...staying].includes(path)).sort()).toEqual(
    staying.sort(),
  );
  expect(left.filter((path) => /multi-pack|commit-graph|objects\/..\//.test(path))).toEqual([]);
  expect(await holdsText(store, "hunter2-plum")).toBe(false);
  expectSoundRepository(gitDir);
});

test("drops nothing from a store whose pack has lost its index", async () => {
  const disk = new SimulatedDisk();
  const store = open("/store.git", disk);
  await append(store, "first", "refs/heads/other");
  await store.fold();
  const names = () => disk.list("/store.git/objects/pack").map(({ name }) => name);
  const first = names();
  await append(store, "second");
  await store.fold();
  const index = names().find((name) => name.endsWith(".idx") && !first.includes(name));
  disk.remove(`/store.git/objects/pack/${index}`);
  const before = names();
  await expect(open("/store.git", disk).sweep()).rejects.toEqual(failure("DAMAGED"));
  expect(names()).toEqual(before);
});

test("asks for room before it rewrites anything", async () => {
  const disk = Object.assign(new SimulatedDisk(), { free: 1000 });
  const rewrite = jest.fn();
  await expect(open("/store.git", disk).sweep({ rewrite })).rejects.toEqual(failure("DISK_FULL"));
  expect(rewrite).not.toHaveBeenCalled();
});

test("a store on a read-only disk can still be read clear of sweeps", async () => {
  const disk = new SimulatedDisk();
  await stores.withStore("/store.git", (store) => append(store, "first"), disk);
  disk.onCall = (call, path) => {
    if (call === "openToWrite") throw systemError("EROFS", path);
  };
  const store = open("/store.git", disk);
  expect(await store.withoutSweep(() => logOf(store))).toBe("first");
});

test("a rewrite may write in bulk", async () => {
  const store = open();
  await append(store, "hunter2-plum");
  await store.sweep({
    async rewrite() {
      const bulk = store.bulk();
      const to = commitText(bulk, undefined, "clean");
      await bulk.flush();
      await move(store, MAIN, to);
    },
  });
  expect([logOf(store), await holdsText(store, "hunter2-plum")]).toEqual(["clean", false]);
});

describe("another process", () => {
  const onTree = (tree) => (draft) => {
    const to = writeCommit(draft, { tree, parents: [], time: 0, subject: "Late", trailers: {} });
    draft.update(GONE, { from: undefined, to });
  };

  test("cannot name what it still has open or cached, once that is dropped", async () => {
    const other = open();
    const tree = treeOf(other, await withGarbage(other));
    await other.fold();
    other.read(tree);
    await open(other.gitDir).sweep();
    await expect(other.transact(onTree(tree))).rejects.toEqual(failure("CONFLICT"));
    await append(other, " more");
    await other.fold();
    expectSoundRepository(other.gitDir);
  });

  test("keeps a doomed object by naming it before it goes", async () => {
    const other = open();
    const tree = treeOf(other, await withGarbage(other));
    let named;
    const onProgress = () => (named ??= other.transact(onTree(tree)).then(() => other.fold()));
    await open(other.gitDir).sweep({ onProgress });
    await named;
    expect(logOf(open(other.gitDir), GONE)).toContain("hunter2-plum");
    expectSoundRepository(other.gitDir);
  });

  test("cannot name a commit whose files a killed sweep has dropped", async () => {
    const disk = new SimulatedDisk();
    const other = open("/store.git", disk);
    const tree = treeOf(other, await withGarbage(other));
    await other.fold();
    await other.transact(onTree(tree));
    const commit = other.ref(GONE);
    await other.fold();
    await move(other, GONE, undefined);
    // The larger pack goes first, and holds the tree.
    let removed = 0;
    disk.onCall = (call, path) => {
      if (call === "remove" && path.endsWith(".pack") && removed++ > 0) throw new Error("killed");
    };
    await expect(open("/store.git", disk).sweep()).rejects.toThrow("killed");
    disk.onCall = () => {};
    expect([other.ref(GONE), other.has(commit)]).toEqual([undefined, true]);
    await expect(move(other, GONE, commit)).rejects.toEqual(failure("CONFLICT"));
  });

  test("has its bulk write refused if a sweep came between, unless it kept sweeps out", async () => {
    const other = open();
    await withGarbage(other);
    const sweeper = open(other.gitDir);
    const bulk = other.bulk();
    commitText(bulk, other.ref(MAIN), "hunter2-plum");
    await bulk.compress();
    await sweeper.sweep();
    await expect(bulk.flush()).rejects.toEqual(failure("CONFLICT"));
    await other.withoutSweep(() =>
      expect(sweeper.sweep({ patienceMs: 0 })).rejects.toEqual(failure("BUSY")),
    );
  });
});

test("packOf gives stock git what tips reach, less what it has", async () => {
  const store = open(newGitDir());
  await withGarbage(store, 600_000);
  const first = store.ref(MAIN);
  await append(store, "packed");
  await store.fold();
  const last = await append(store, "journalled");
  const copy = scratchFolder("copy");
  git(copy, "init", "--bare");
  const send = async (request) => {
    const chunks = [];
    for await (const chunk of store.packOf(request)) chunks.push(chunk);
    const input = Buffer.concat(chunks);
    execFileSync("git", ["index-pack", "--stdin", "--strict"], { cwd: copy, input });
    return input.readUInt32BE(8);
  };
  expect(await send({ tips: [first] })).toBe(4);
  expect(await send({ tips: [last], without: [first], idDeltas: true })).toBe(8);
  git(copy, "update-ref", MAIN, last);
  expectSoundRepository(copy);
});
