import fs from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { scratchFolder } from "../support/scratch.js";
import { contentsOf, intercept, newScene, openStore, reasonsOf } from "./scan-support.js";
import { setClockAhead, watchReads, writeFiles } from "./scan-support.js";

const FILES = { a: "1", "sub/b": "2" };
const HELD = { ...FILES, sub: "folder" };

/** Makes the workspace's file system stamp everything with one time, as within one of its ticks. */
function stopStamps(time) {
  for (const name of ["lstatSync", "fstatSync"]) {
    const real = fs[name];
    jest.spyOn(fs, name).mockImplementation((file, options) => {
      const stats = real(file, options);
      if (!stats || options?.bigint) return stats;
      return Object.assign(stats, { mtimeMs: time, ctimeMs: time });
    });
  }
}

/** Returns once the real file system's clock has moved on, which `setClockAhead` only pretends. */
function nextTick(probe = join(scratchFolder(), "probe")) {
  const stamp = () => (fs.writeFileSync(probe, "x"), fs.statSync(probe).ctimeMs);
  for (const first = stamp(); stamp() === first;);
}

test("only changed files are read again, by a new process too", async () => {
  const { root, store, scanner, another } = newScene(FILES);
  setClockAhead();
  await scanner.scan();
  writeFiles(root, { a: "11" });
  const opened = watchReads(root);
  for (const one of [another(), scanner])
    expect(contentsOf(store, await one.scan())).toEqual({ ...HELD, a: "11" });
  expect(opened).toEqual(["a", "a"]);
});

test("an edit that keeps the size and puts the time back is seen", async () => {
  const { at, store, scanner } = newScene(FILES);
  fs.utimesSync(at("a"), 1000, 1000);
  setClockAhead();
  await scanner.scan();
  nextTick();
  fs.writeFileSync(at("a"), "9");
  fs.utimesSync(at("a"), 1000, 1000);
  expect(contentsOf(store, await scanner.scan()).a).toBe("9");
});

test("changes within one tick of a coarse clock are seen, however much later", async () => {
  const { root, store, scanner, another } = newScene(FILES);
  const now = Date.now();
  stopStamps(now - 1999);
  jest.spyOn(Date, "now").mockReturnValue(now);
  await scanner.scan();
  writeFiles(root, { a: "9", "sub/new": "" });
  setClockAhead();
  for (const one of [another(), scanner])
    expect(contentsOf(store, await one.scan())).toEqual({ ...HELD, a: "9", "sub/new": "" });
});

test("nothing is trusted after the clock was set back, even once it has caught up", async () => {
  const { root, store, scanner, another } = newScene(FILES);
  stopStamps(Date.now() - 60_000);
  await scanner.scan();
  writeFiles(root, { a: "9" });
  jest.spyOn(os, "uptime").mockReturnValue(os.uptime() + 60);
  for (const one of [another(), scanner]) expect(contentsOf(store, await one.scan()).a).toBe("9");
});

test("a cache that is damaged, cut short or unusable changes nothing", async () => {
  const { cacheFolder, scanner, another } = newScene(FILES);
  setClockAhead();
  const snapshot = await scanner.scan();
  const file = join(cacheFolder, fs.readdirSync(cacheFolder)[0]);
  const sound = fs.readFileSync(file, "latin1");
  expect(sound).toContain(snapshot.tree);
  for (const damaged of [sound.replace(snapshot.tree, "0".repeat(40)), sound.slice(0, 50), ""]) {
    fs.writeFileSync(file, damaged, "latin1");
    expect(await another().scan()).toEqual(snapshot);
  }
  expect(await another({ cacheFolder: file }).scan()).toEqual(snapshot);
});

test("a cache is not trusted for objects that the store lacks", async () => {
  const { scanner, another } = newScene(FILES);
  setClockAhead();
  await scanner.scan();
  const store = openStore();
  expect(contentsOf(store, await another({ store }).scan())).toEqual(HELD);
});

test("scanners that share a store and a cache can run at once", async () => {
  const { store, scanner, another } = newScene(FILES);
  const scanners = [scanner, scanner, another({ store: openStore(store.gitDir) })];
  const snapshots = await Promise.all(scanners.map((one) => one.scan()));
  expect(snapshots.map((one) => contentsOf(store, one))).toEqual([HELD, HELD, HELD]);
});

test("a change to an outer ignore file reaches folders that have not changed", async () => {
  const { root, scanner } = newScene({ ...FILES, ".git/info/exclude": "" });
  setClockAhead();
  await scanner.scan();
  writeFiles(root, { ".git/info/exclude": "b\n" });
  expect(reasonsOf(await scanner.scan())).toEqual({ ".git": "git", "sub/b": "ignored" });
});

test("changes are seen where the other thread does the looking", async () => {
  const files = Array.from({ length: 4200 }, (_, n) => [`${n % 7}/${n}`, ""]);
  const { root, at, store, scanner } = newScene(Object.fromEntries(files));
  setClockAhead();
  await scanner.scan();
  let lookedHere;
  intercept("lstatSync", root, (path) => (lookedHere ||= path === "6/1000"));
  for (let round = 1; lookedHere !== false; round++) {
    await sleep(20);
    fs.lstatSync.mockClear();
    fs.rmSync(at("6/993"), { force: true });
    writeFiles(root, { "6/1000": "x".repeat(round) });
    lookedHere = false;
    const contents = contentsOf(store, await scanner.scan());
    expect([contents["6/1000"], contents["6/993"]]).toEqual(["x".repeat(round), undefined]);
  }
});

test("after any changes, a cached scan equals one from nothing", async () => {
  const path = fc.constantFrom("a", "b", "a/a", "a/b", "a/a/b", "b/a", "a/.git");
  const rules = fc.constantFrom("a", "b", "a/", "/a", "*\n!a", "!b", "");
  const ignoreFile = fc.constantFrom(".gitignore", "a/.gitignore");
  const step = fc.oneof(
    fc.tuple(fc.constant("writeFileSync"), path, fc.constantFrom("1", "2")),
    fc.tuple(fc.constant("writeFileSync"), ignoreFile, rules),
    fc.tuple(fc.constantFrom("mkdirSync", "rmSync"), path, fc.constant({ recursive: true })),
    fc.tuple(fc.constant("chmodSync"), path, fc.constantFrom(0o700, 0o755)),
    fc.tuple(fc.constant("renameSync"), path, path),
  );
  setClockAhead();
  const probe = join(scratchFolder(), "probe");
  const property = fc.asyncProperty(fc.array(step, { minLength: 12 }), async (steps) => {
    const { at, scanner, another } = newScene({ "a/a/b": "1", b: "2" });
    let since = await scanner.scan();
    for (const [row, [call, target, argument]] of steps.entries()) {
      nextTick(probe);
      try {
        fs[call](at(target), call === "renameSync" ? at(argument) : argument);
      } catch {
        continue;
      }
      const options = row % 3 === 0 ? {} : { since };
      since = await (row % 4 === 0 ? another() : scanner).scan(options);
      expect(since).toEqual(await another({ cacheFolder: probe }).scan(options));
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 20 });
});
