import { mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Level } from "level";
import { Store } from "../../src/store/store.ts";
import { idleSession, idsOf, newWorld } from "../support/library.js";
import { answersOf, indexOf, replaceFolder } from "./support/answers.js";

const NAMES = ["one", "two", "renamed"];

/** An index that has been through several updates, and is one behind the store. */
async function usedIndex() {
  const world = newWorld();
  const reverie = world.open();
  const ids = [];
  for (const label of ["one", "two", "three", "four"]) {
    ids.push(await idleSession(reverie, { label }));
    if (label === "three") await reverie.sessions.rename(ids[1], "renamed");
    await reverie.sessions.list();
  }
  await reverie.sessions.remove(ids[2]);
  const saved = world.at("saved");
  replaceFolder(saved, indexOf(world));
  const expected = await answersOf(reverie, NAMES);
  const files = readdirSync(join(saved, "catalog")).sort();

  const expectSameAfter = async (file, harm) => {
    replaceFolder(indexOf(world), saved);
    harm(join(indexOf(world), "catalog", file));
    expect({ file, ...(await answersOf(reverie, NAMES)) }).toEqual({ file, ...expected });
  };
  return { world, reverie, expected, files, expectSameAfter };
}

test("answers are the same with any index file deleted or cut short", async () => {
  const { files, expectSameAfter } = await usedIndex();
  for (const file of files) {
    await expectSameAfter(file, rmSync);
    await expectSameAfter(file, (path) => truncateSync(path, readFileSync(path).length >> 1));
  }
});

test("answers are the same with a bit flipped anywhere", async () => {
  const { files, expectSameAfter } = await usedIndex();
  const holdingData = files.filter((name) => /^\d|^MANIFEST/.test(name));
  const flips = fc.tuple(fc.constantFrom(...holdingData), fc.noBias(fc.nat()));
  for (const [file, bit] of fc.sample(flips, { seed: 1, numRuns: 25 })) {
    await expectSameAfter(file, (path) => {
      const bytes = readFileSync(path);
      bytes[(bit >> 3) % bytes.length] ^= 1 << (bit & 7);
      writeFileSync(path, bytes);
    });
  }
});

test("a sound index is kept, not rebuilt", async () => {
  const { world, reverie } = await usedIndex();
  const logNumber = () =>
    parseInt(readdirSync(join(indexOf(world), "catalog")).find((name) => name.endsWith(".log")));
  // LevelDB numbers its files from the start again in a new database.
  for (let round = 0, last = logNumber(); round < 8; round++, last = logNumber()) {
    await idleSession(reverie);
    await reverie.sessions.list();
    expect(logNumber()).toBeGreaterThan(last);
  }
});

test("answers are the same when the index cannot be written", async () => {
  const { world, reverie, expected } = await usedIndex();
  rmSync(indexOf(world), { recursive: true });
  writeFileSync(indexOf(world), "in the way");
  expect(await answersOf(reverie, NAMES)).toEqual(expected);

  rmSync(indexOf(world));
  mkdirSync(join(indexOf(world), "catalog", "LOCK"), { recursive: true });
  expect(await answersOf(reverie, NAMES)).toEqual(expected);
});

test("answers are the same while another program has the database open", async () => {
  const { world, reverie, expected } = await usedIndex();
  const level = new Level(join(indexOf(world), "catalog"));
  await level.open();
  expect(await answersOf(reverie, NAMES).finally(() => level.close())).toEqual(expected);
});

test("while someone holds the index's lock, writes go on and a list still comes", async () => {
  const world = newWorld();
  const reverie = world.open();
  const first = await idleSession(reverie);
  const holder = new Store({ gitDir: world.gitDir });
  await holder.withLock("catalog", async () => {
    const listing = reverie.sessions.list();
    const writing = idleSession(reverie);
    const second = await Promise.race([writing, listing]);
    expect(idsOf(await listing)).toEqual([second, first]);
  });
  await holder.close();
});
