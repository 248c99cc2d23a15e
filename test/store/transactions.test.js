import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { commitFiles, treeOf } from "../../src/store/branch.ts";
import { readCommit } from "../../src/store/objects/commit.ts";
import { readPath } from "../../src/store/objects/tree.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { seededBytes, SimulatedDisk, systemError } from "../support/simulated-disk.js";
import {
  append,
  appendTo,
  commitText,
  contentsOf,
  failure,
  filesBelow,
  LOG,
  logOf,
  MAIN,
  newGitDir,
  openStore,
  watchedDisk,
  withStore,
} from "./support/stores.js";

const OTHER = "refs/heads/other";

describe("with a store open", () => {
  let disk, store;
  beforeEach(async () => {
    disk = watchedDisk();
    store = openStore(newGitDir(), disk);
    await append(store, "first");
  });
  afterEach(async () => {
    await store.close();
    expectSoundRepository(store.gitDir);
  });

  async function callsOf(work) {
    const calls = [];
    disk.onCall = (call) => calls.push(call);
    await work();
    return [...calls];
  }

  test("a stale expected value refuses the whole transaction", async () => {
    const from = store.ref(MAIN);
    await withStore(store.gitDir, (other) => append(other, " second"));
    const stale = store.transact((draft) => {
      appendTo(draft, OTHER, "lost");
      draft.update(MAIN, { from, to: commitText(draft, from, " stale") });
    });
    await expect(stale).rejects.toEqual(failure("CONFLICT"));
    expect(contentsOf(store)).toEqual({ [MAIN]: "first second" });
  });

  test("a ref cannot be created twice, point at nothing, or have an unsafe name", async () => {
    const update = (name, to) => store.transact((draft) => draft.update(name, { to }));
    await expect(update(MAIN, store.ref(MAIN))).rejects.toEqual(failure("CONFLICT"));
    await expect(update(OTHER, "1".repeat(40))).rejects.toEqual(failure("DAMAGED"));
    await expect(update("refs/../config", store.ref(MAIN))).rejects.toThrow("Unsafe ref name");
  });

  test("a transaction that throws leaves the others of its batch intact", async () => {
    const results = await Promise.allSettled([
      append(store, " before"),
      store.transact((draft) => {
        appendTo(draft, MAIN, " lost");
        appendTo(draft, OTHER, "lost");
        throw new Error("Changed its mind");
      }),
      append(store, " after"),
    ]);
    expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    expect(await withStore(store.gitDir, contentsOf)).toEqual({ [MAIN]: "first before after" });
  });

  test("an append is a lock, a look at the journal, one write, one sync and the end mark", async () => {
    await append(store, " second");
    const calls = await callsOf(() => append(store, " third"));
    expect(calls).toEqual([
      "tryLock",
      "open",
      "read",
      "close",
      "stat",
      "read",
      "write",
      "sync",
      "write",
      "unlock",
    ]);
  });

  test("a file that grows is journalled once, and every version of it reads back", async () => {
    const lines = Array.from({ length: 30 }, (_, seed) => seededBytes(seed, 3000).toString("hex"));
    const heads = [];
    for (const line of lines) {
      await append(store, line);
      heads.push(store.ref(MAIN));
    }
    // A version that is never committed must not show through in the next.
    const abandoned = store.transact((draft) => {
      appendTo(draft, MAIN, "lost");
      throw new Error("abandoned");
    });
    await expect(abandoned).rejects.toThrow("abandoned");
    await append(store, "last");

    const journal = readFileSync(join(store.gitDir, "reverie/journal"), "latin1");
    expect(journal.split(lines[0])).toHaveLength(2);
    await withStore(store.gitDir, (other) => {
      for (const reader of [store, other]) {
        const logs = heads.map((head) => readPath(reader, treeOf(reader, head), LOG).toString());
        expect(logs).toEqual(lines.map((_, last) => `first${lines.slice(0, last + 1).join("")}`));
        expect(logOf(reader)).toBe(`${logs.at(-1)}last`);
      }
    });
  });

  test("a journal replaced by a copy of itself is followed", async () => {
    const journal = join(store.gitDir, "reverie/journal");
    copyFileSync(journal, `${journal}.copy`);
    renameSync(`${journal}.copy`, journal);
    const other = openStore(store.gitDir);
    await append(other, " second");
    await append(store, " third");
    await store.fold();
    expect(logOf(other)).toBe("first second third");
    await other.close();
  });

  test("transactions that wait together share one sync", async () => {
    const writes = () => Array.from({ length: 32 }, (_, n) => append(store, "x", `${MAIN}-${n}`));
    const calls = await callsOf(() => Promise.all(writes()));
    expect(calls.filter((call) => call.startsWith("sync"))).toEqual(["sync"]);
    expect(Object.keys(contentsOf(store))).toHaveLength(33);
  });

  test("another handle reads a record of several megabytes", async () => {
    const large = seededBytes(1, 1 << 20).toString("hex");
    await withStore(store.gitDir, async (other) => {
      await append(store, large);
      expect(logOf(other) === `first${large}`).toBe(true);
    });
  });

  test("a failed sync ends the writing of that handle only", async () => {
    disk.onCall = (call, path) => {
      if (call === "sync") throw systemError("EIO", path);
    };
    await expect(append(store, "unsure", OTHER)).rejects.toEqual(failure("IO"));
    disk.onCall = () => {};
    await expect(append(store, " refused")).rejects.toEqual(failure("IO"));

    await withStore(store.gitDir, (other) => append(other, " second"));
    expect(logOf(store)).toBe("first second");
  });

  test.each([
    ["full", "ENOSPC", /^(write|makeFolder)$/, "DISK_FULL"],
    ["read-only", "EROFS", /^(openToWrite|write|makeFolder|rename|remove)$/, "READ_ONLY"],
  ])("a %s disk refuses writes, loses nothing and can be read", async (_, errno, calls, code) => {
    await store.fold();
    await append(store, " second");
    disk.onCall = (call, path) => {
      if (calls.test(call)) throw systemError(errno, path);
    };
    const bulk = store.bulk();
    commitText(bulk, undefined, "lost");
    await expect(append(store, " lost")).rejects.toEqual(failure(code));
    await expect(bulk.flush()).rejects.toEqual(failure(code));
    await expect(store.fold()).rejects.toEqual(failure(code));
    expect(await withStore(store.gitDir, logOf, disk)).toBe("first second");
    expect(Object.keys(filesBelow(store.gitDir)).join()).not.toContain("tmp_");

    disk.onCall = () => {};
    await append(store, " third");
    await store.fold();
    expect(git(store.gitDir, "show", `main:${LOG}`)).toBe("first second third");
  });

  test("a bulk write may build on commits that are only in the journal", async () => {
    const bulk = store.bulk();
    const from = store.ref(MAIN);
    const to = commitText(bulk, commitText(bulk, from, " second"), " third");
    await bulk.flush();
    await store.transact((draft) => draft.update(MAIN, { from, to }));
    await store.fold();
    expect(git(store.gitDir, "show", `main~2:${LOG}`)).toBe("first");
  });

  test.each([
    "",
    "nul\0byte",
    "two\n\nparagraphs\nKey: forged",
    `\nparent ${"1".repeat(40)}`,
    "\x1b[2J\r\u202egnirts",
    "lone \ud83d surrogate",
    "😀".repeat(5000),
  ])("hostile commit text %# stays one clean line", async (subject) => {
    const message = { time: -1, subject, trailers: { Note: subject } };
    const oid = await store.transact((draft) => commitFiles(draft, OTHER, [], message));
    const commit = readCommit(store, oid);
    expect(commit).toMatchObject({ parents: [], subject: expect.stringMatching(/^\P{C}{0,72}$/u) });
    expect(Object.keys(commit.trailers)).toEqual(["Note"]);
  });
});

test("reading creates nothing, and sees a store that another handle makes later", async () => {
  const gitDir = newGitDir();
  await withStore(gitDir, async (reader) => {
    expect([reader.exists, reader.ref(MAIN), contentsOf(reader)]).toEqual([false, undefined, {}]);
    await reader.claims("session").holders();
    await reader.fold();
  });
  expect(readdirSync(dirname(gitDir))).toEqual([]);

  await withStore(gitDir, async (reader) => {
    await withStore(gitDir, (writer) => append(writer, "first"));
    expect(logOf(reader)).toBe("first");
  });
  const before = filesBelow(gitDir);
  await withStore(gitDir, contentsOf);
  expect(filesBelow(gitDir)).toEqual(before);
  expectSoundRepository(gitDir);
});

test("closing finishes the transactions under way and refuses later ones", async () => {
  const store = openStore();
  await Promise.all([append(store, "first"), store.close(), store.close()]);
  await expect(append(store, " late")).rejects.toEqual(failure("CLOSED"));
  expect(() => store.ref(MAIN)).toThrow(failure("CLOSED"));
  expect(git(store.gitDir, "show", `main:${LOG}`)).toBe("first");
  expect(existsSync(`${store.gitDir}/reverie/writing-refs`)).toBe(false);
  expectSoundRepository(store.gitDir);
});

test.each([
  ["a fold", (store) => store.fold()],
  [
    "a bulk write",
    (store) => {
      const bulk = store.bulk();
      bulk.write("blob", seededBytes(2, 100_000));
      return bulk.flush();
    },
  ],
])("closing waits for %s, and then no file is open", async (_, begin) => {
  const disk = new SimulatedDisk();
  const [writer, store] = [1, 2].map(() => openStore("/store.git", disk));
  await append(writer, "x".repeat(100_000));

  let finished = false;
  const job = begin(store).then(() => (finished = true));
  await store.close();
  await new Promise(process.nextTick);
  expect(finished).toBe(true);
  await Promise.all([job, writer.close()]);
  expect(disk.openFiles).toBe(0);
});
