import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { layoutOf } from "../../src/store/layout.ts";
import { LARGEST } from "../../src/base/limits.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { seededBytes, systemError } from "../support/simulated-disk.js";
import { contentsOf, intercept, newScene, openStore, reasonsOf } from "./scan-support.js";
import { setClockAhead, watchReads, writeFiles } from "./scan-support.js";

const mkfifo = (path) => execFileSync("mkfifo", [path]);

test("a snapshot keeps exact bytes, modes, links, odd names and empty folders", async () => {
  const files = { crlf: "a\r\n\0", run: "x", key: "k", "a/%41 \n": "odd", ".gitattributes": "" };
  const { root, at, store, scanner } = newScene(files);
  fs.chmodSync(at("run"), 0o755);
  fs.chmodSync(at("key"), 0o600);
  fs.mkdirSync(at("a/empty"));
  fs.symlinkSync("a", at("link"));
  fs.symlinkSync("nowhere", at("dangling"));
  const name = process.platform === "linux" ? "\xff\xfe" : "\xe2\x82\xac";
  fs.writeFileSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, "latin1")]), "raw");

  expect(contentsOf(store, await scanner.scan())).toEqual({
    ...files,
    run: "executable x",
    key: "private k",
    a: "folder",
    "a/empty": "folder",
    link: "link a",
    dangling: "link nowhere",
    [name]: "raw",
  });
  await store.fold();
  expectSoundRepository(store.gitDir);
});

test("all that is left out is listed, and none of it is opened", async () => {
  const files = { ".gitignore": "out/\n", "out/a": "", "home/a": "", huge: "", ".git/HEAD": "" };
  const { root, at, store, scanner } = newScene(
    { ...files, "nested/.git": "gitdir: ../.git/modules/nested", "nested/out/a": "kept" },
    { excluded: "home" },
  );
  fs.truncateSync(at("huge"), LARGEST.workspaceFile + 1);
  mkfifo(at("pipe"));
  const opened = watchReads(root);
  const snapshot = await scanner.scan();

  expect(reasonsOf(snapshot)).toEqual({
    ".git": "git",
    "nested/.git": "git",
    home: "store",
    out: "ignored",
    huge: "too-large",
    pipe: "special",
  });
  const held = [".gitignore", "nested", "nested/out", "nested/out/a"];
  expect(Object.keys(contentsOf(store, snapshot))).toEqual(held);
  expect(new Set(opened)).toEqual(new Set([".gitignore", "nested/.git", "nested/out/a"]));
});

test("a skipped path's stamp changes when it does, and only then", async () => {
  const { at, scanner } = newScene({ ".gitignore": "*.log\n", "a.log": "", "b.log": "" });
  setClockAhead();
  const [a, b] = (await scanner.scan()).skipped;
  fs.appendFileSync(at("a.log"), "more");
  const { skipped } = await scanner.scan();
  expect(skipped).toEqual([{ ...a, stamp: expect.not.stringMatching(`^${a.stamp}$`) }, b]);
});

test("what cannot be read is listed, and tried again next time", async () => {
  const { root, store, scanner } = newScene({ file: "1", "folder/a": "2", hidden: "3" });
  setClockAhead();
  const denied = { openSync: "file", readdirSync: "folder", lstatSync: "hidden" };
  for (const [call, name] of Object.entries(denied)) {
    intercept(call, root, (path) => {
      if (path === name) throw systemError("EACCES", path);
    });
  }
  const reasons = { file: "unreadable", folder: "unreadable", hidden: "unreadable" };
  expect(reasonsOf(await scanner.scan())).toEqual(reasons);
  jest.restoreAllMocks();
  setClockAhead();
  const all = { file: "1", folder: "folder", "folder/a": "2", hidden: "3" };
  expect(contentsOf(store, await scanner.scan())).toEqual(all);
});

test("what an earlier snapshot held stays covered once it is ignored", async () => {
  const { root, store, scanner } = newScene({ "a.log": "1", "out/deep/old": "2" });
  setClockAhead();
  const since = await scanner.scan();
  writeFiles(root, { ".gitignore": "*.log\nout/\n", "a.log": "33", "b.log": "", "out/new": "" });

  const covering = await scanner.scan({ since });
  expect(contentsOf(store, covering)).toMatchObject({ "a.log": "33", "out/deep/old": "2" });
  expect(reasonsOf(covering)).toEqual({ "b.log": "ignored", "out/new": "ignored" });
  expect(Object.keys(contentsOf(store, await scanner.scan()))).toEqual([".gitignore"]);
});

test("files may vanish, grow or become something else in the middle of a scan", async () => {
  const names = ["a", "gone", "grown", "huge", "link", "pipe", "swapped/secret"];
  const { root, at, store, scanner } = newScene(Object.fromEntries(names.map((n) => [n, "old"])));
  const outside = writeFiles(scratchFolder(), { secret: "out" });
  let isFirst = true;
  intercept("openSync", root, () => {
    if (!isFirst) return;
    isFirst = false;
    for (const name of ["gone", "link", "pipe", "swapped"])
      fs.rmSync(at(name), { recursive: true });
    fs.appendFileSync(at("grown"), "er");
    fs.truncateSync(at("huge"), LARGEST.workspaceFile + 1);
    fs.symlinkSync("a", at("link"));
    fs.symlinkSync(outside, at("swapped"));
    mkfifo(at("pipe"));
  });
  setClockAhead();

  const during = await scanner.scan();
  const held = { a: "old", grown: "older", link: "link a" };
  expect(contentsOf(store, during)).toEqual({ ...held, swapped: "folder" });
  expect(Object.keys(reasonsOf(during))).toEqual(["huge", "pipe"]);
  expect(contentsOf(store, await scanner.scan())).toEqual({ ...held, swapped: `link ${outside}` });
});

test("every snapshot outlives a fold, and an unchanged one adds no commit", async () => {
  const { root, store, scanner } = newScene({ a: "1" });
  const first = await scanner.scan();
  await scanner.scan();
  writeFiles(root, { a: "2" });
  await scanner.scan();
  await store.close();

  expect(contentsOf(openStore(store.gitDir), first)).toEqual({ a: "1" });
  expect(git(store.gitDir, "rev-list", "--count", "--glob=refs/workspaces/*")).toBe("2");
});

test("a large change goes past the journal, and is not stored twice", async () => {
  const { root, store, scanner, another } = newScene({ "small/a": "journalled" });
  await scanner.scan();
  const files = { empty: "", twin: "text 0\n".repeat(9000), long: "long\n".repeat(3e6) };
  for (let n = 0; n < 40; n++) files[`text/${n}`] = `text ${n}\n`.repeat(9000);
  files.noise = seededBytes(1, 100_000);
  writeFiles(root, files);
  const { tree } = await scanner.scan();
  expect(fs.statSync(layoutOf(store.gitDir).journal).size).toBeLessThan(2 << 20);

  const packs = () => fs.readdirSync(join(store.gitDir, "objects/pack"));
  await store.fold();
  const before = packs();
  expect((await another({ cacheFolder: scratchFolder() }).scan()).tree).toBe(tree);
  expect(packs()).toEqual(before);

  expectSoundRepository(store.gitDir);
  git(root, "init");
  git(root, "add", "-A");
  expect(git(root, "write-tree")).toBe(tree);
});

test.each([
  [{ entries: 3 }, "The workspace has over 3 files and folders, which is too much"],
  [{ bytes: 2 << 20 }, "The workspace has over 2 MiB of files, which is too much"],
  [{ spareBytes: 2 ** 60 }, "free, too little to checkpoint 5 MiB"],
])("past the limit %j nothing is read, until the excess is ignored", async (limits, words) => {
  const { root, at, store, scanner } = newScene({ a: "", "big/a": "", "big/b": "" }, { limits });
  fs.truncateSync(at("big/a"), 5 << 20);
  const opened = watchReads(root);
  const refusal = await scanner.scan();
  expect(refusal).toEqual({ unscanned: expect.stringContaining(words) });
  expect([opened, store.exists]).toEqual([[], false]);

  const visited = [];
  intercept("lstatSync", root, (path) => visited.push(path));
  expect(await scanner.scan()).toEqual(refusal);
  expect(visited).not.toContain("big");
  writeFiles(root, { ".gitignore": "big\n" });
  expect(reasonsOf(await scanner.scan())).toEqual({ big: "ignored" });
});

test("a root that has become a link is not followed", async () => {
  const { root, scanner } = newScene({});
  fs.rmdirSync(root);
  fs.symlinkSync(writeFiles(scratchFolder(), { secret: "" }), root);
  expect(await scanner.scan()).toEqual({ unscanned: `${root} is no longer a folder` });
});

test("a long scan lets other work run, stops when told to, and can be begun again", async () => {
  const { root, store, scanner } = newScene({ a: "1", b: "2", c: "3" });
  const controller = new AbortController();
  const opened = [];
  jest.spyOn(performance, "now").mockImplementation(() => opened.length * 1000);
  intercept("openSync", root, (path) => {
    opened.push(path);
    setImmediate(() => controller.abort(new Error("stopped")));
  });
  await expect(scanner.scan({ signal: controller.signal })).rejects.toThrow("stopped");
  expect(opened).toEqual(["a"]);
  expect(contentsOf(store, await scanner.scan())).toEqual({ a: "1", b: "2", c: "3" });
});
