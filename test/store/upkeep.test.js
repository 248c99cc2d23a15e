import { existsSync, linkSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expectSoundRepository, git } from "../support/git.js";
import { seededBytes } from "../support/simulated-disk.js";
import {
  append,
  commitText,
  contentsOf,
  failure,
  LOG,
  logOf,
  MAIN,
  newGitDir,
  openStore,
  packFiles,
  withStore,
} from "./support/stores.js";

let store, gitDir;
beforeEach(() => (store = openStore((gitDir = newGitDir()))));
afterEach(async () => {
  await store.close();
  expect(store.warnings).toEqual([]);
  expectSoundRepository(gitDir);
});

const gitSees = (ref) => git(gitDir, "for-each-ref", "--format=%(objectname)", ref);
const noise = (seed, bytes) => seededBytes(seed, bytes / 2).toString("hex");
const remove = (ref) => store.transact((draft) => draft.update(ref, { from: draft.ref(ref) }));

async function untilGitSees(ref, commit) {
  while (gitSees(ref) !== commit) await sleep(50);
  expect(store.ref(ref)).toBe(commit);
}

describe("folding", () => {
  test("happens by itself each time that a branch has moved", async () => {
    await untilGitSees(MAIN, await append(store, "first"));
    await untilGitSees(MAIN, await append(store, " second"));
  });

  test("happens by itself when the journal is large", async () => {
    await untilGitSees("refs/pending/a", await append(store, noise(1, 5 << 20), "refs/pending/a"));
  });

  test("leaves out what no ref leads to any more", async () => {
    const dropped = await append(store, "a draft", "refs/pending/a");
    await remove("refs/pending/a");
    await store.fold();
    expect(git(gitDir, "cat-file", "--batch-all-objects", "--batch-check")).not.toContain(dropped);
  });

  test("stores each older version of a growing file as one delta on the newest", async () => {
    for (let line = 0; line < 40; line++) await append(store, `${noise(line, 400)}\n`);
    await store.fold();
    const rows = git(gitDir, "verify-pack", "-v", ...packFiles(gitDir, ".idx")).split("\n");
    const deltas = rows.map((row) => row.split(/ +/)).filter((row) => row[1] === "blob" && row[5]);
    const newest = git(gitDir, "rev-parse", `main:${LOG}`);
    expect(deltas.map((row) => row.slice(5))).toEqual(Array(39).fill(["1", newest]));
  });

  test("packs loose refs once there are many, and a deleted ref stays deleted", async () => {
    for (let ref = 0; ref < 80; ref += 8) {
      await Promise.all(
        Array.from({ length: 8 }, (_, n) => append(store, "x", `${MAIN}${ref + n}`)),
      );
      await store.fold();
    }
    expect(readFileSync(join(gitDir, "packed-refs"), "utf8")).toContain(`${MAIN}0\n`);
    await append(store, "now loose as well", `${MAIN}0`);
    await store.fold();
    await remove(`${MAIN}0`);
    await store.fold();
    expect([gitSees(`${MAIN}0`), store.ref(`${MAIN}0`)]).toEqual(["", undefined]);
    expect(Object.keys(contentsOf(store))).toHaveLength(79);
  });

  test("can overlap appends, bulk writes, repacks and reads in one process", async () => {
    const repeat = async (step) => {
      for (let round = 0; round < 25; round++) await step(round);
    };
    const inBulk = async (ref, round) => {
      const [bulk, from] = [store.bulk(), store.ref(ref)];
      const to = commitText(bulk, from, noise(ref + round, 1000));
      await bulk.flush();
      await store.transact((draft) => draft.update(ref, { from, to }));
      await append(store, "+", ref);
    };
    await Promise.all([
      repeat((round) => append(store, noise(round, 1000)).then(() => store.fold())),
      repeat((round) => inBulk("refs/heads/a", round)),
      repeat((round) => inBulk("refs/heads/b", round)),
      repeat(() => sleep(1).then(() => contentsOf(store) && store.fold())),
    ]);
    const lengths = Object.values(contentsOf(store)).map((log) => log.length);
    expect(lengths.sort()).toEqual([25_000, 25_025, 25_025]);
  });

  test("never writes into a temporary file that a local clone shares with its origin", async () => {
    const origin = newGitDir();
    await withStore(origin, (other) => append(other, "the origin's"));
    await append(store, "first");
    linkSync(packFiles(origin, ".pack")[0], join(gitDir, "objects/pack/tmp_fold_pack"));
    await store.fold();
    expectSoundRepository(origin);
  });
});

describe("a .lock file", () => {
  let lock, folded;
  beforeEach(async () => {
    folded = await append(store, "first");
    await store.fold();
    await append(store, " second");
    writeFileSync((lock = join(gitDir, `${MAIN}.lock`)), "");
  });

  test("of git's holds up folding, and no write or read", async () => {
    await expect(store.fold()).rejects.toEqual(failure("BUSY"));
    expect([existsSync(lock), gitSees(MAIN)]).toEqual([true, folded]);

    const waiting = store.fold();
    const head = await append(store, " third");
    expect([existsSync(lock), logOf(store)]).toEqual([true, "first second third"]);
    rmSync(lock);
    await waiting;
    await store.fold();
    expect(gitSees(MAIN)).toBe(head);
  });

  test.each([
    ["a fold that died", () => writeFileSync(join(gitDir, "reverie/writing-refs"), "")],
    ["a git that died long ago", () => utimesSync(lock, 0, 0)],
  ])("of %s is cleared", async (_, abandon) => {
    abandon();
    await store.fold();
    expect([existsSync(lock), gitSees(MAIN)]).toEqual([false, store.ref(MAIN)]);
  });
});

describe("repacking", () => {
  test("leaves few packs after hundreds of short runs, and an early reader keeps up", async () => {
    let most = 0;
    for (let run = 0; run < 300; run++) {
      await withStore(gitDir, (brief) => append(brief, noise(run, 200), `${MAIN}${run % 40}`));
      most = Math.max(most, packFiles(gitDir, ".pack").length);
      if (run === 5) contentsOf(store);
    }
    expect(most).toBeLessThanOrEqual(12);
    expect(packFiles(gitDir, "")).toHaveLength(2 * packFiles(gitDir, ".pack").length);
    expect(Object.values(contentsOf(store)).join("")).toHaveLength(300 * 200);
  });

  test("copies large packs with their deltas, and keeps objects that nothing refers to", async () => {
    const bulk = store.bulk();
    const unreferenced = bulk.write("blob", Buffer.from("for a later transaction"));
    await bulk.flush();
    for (let pack = 0; pack < 11; pack++) {
      await append(store, noise(pack, 600_000), `${MAIN}${pack}`);
      await append(store, "more", `${MAIN}${pack}`);
      await store.fold();
    }
    expect(packFiles(gitDir, ".pack").length).toBeLessThan(11);
    expect(git(gitDir, "cat-file", "blob", unreferenced)).toBe("for a later transaction");
    expect(Object.values(contentsOf(store)).join("")).toHaveLength(11 * 600_004);
  });
});

test("a fold of a megabyte, deflated on another thread, is what stock git expects", async () => {
  const texts = Array.from({ length: 12 }, (_, seed) => noise(seed, seed % 2 ? 20_000 : 200_000));
  await withStore(gitDir, async (store) => {
    for (const [number, text] of texts.entries()) await append(store, text, `${MAIN}${number}`);
  });
  expect(texts.map((_, number) => git(gitDir, "show", `main${number}:${LOG}`))).toEqual(texts);
});
