// `journal.end` and `branches` vouch for other files, so each must stay true when those are moved.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { doctor } from "../../src/index.ts";
import { failure } from "../support/library.js";
import { newWard } from "./ward.js";

const own = (ward, name) => join(ward.gitDir, "reverie", name);
const problemsOf = async ({ home }) => (await doctor({ home })).problems;
const labelsOf = (ward) =>
  ward.using(async ({ sessions }) =>
    (await sessions.list({ all: true })).items.map(({ label }) => label),
  );

test("a copied home raises no alarm, nor does git's gc in it", async () => {
  const copy = (await newWard()).ward.copy();
  expect(readFileSync(own(copy, "branches"), "utf8")).toContain("refs/heads/memory/");
  expect(await problemsOf(copy)).toEqual([]);
  copy.git("gc", "--quiet");
  expect(await problemsOf(copy)).toEqual([]);
});

test("an older copy raises no alarm beside the end mark of a later journal", async () => {
  const { ward, other } = await newWard();
  const older = ward.copy();
  await ward.using(({ sessions }) => sessions.rename(other, "folded"));
  const mark = await ward.using(async ({ sessions }) => {
    await sessions.rename(other, "later");
    return readFileSync(own(ward, "journal.end"));
  });
  rmSync(ward.home, { recursive: true });
  cpSync(older.home, ward.home, { recursive: true });
  writeFileSync(own(ward, "journal.end"), mark);
  expect(await problemsOf(ward)).toEqual([]);
  expect(await labelsOf(ward)).toContain("renamed");
});

test("a copy that took the end mark after a further write is refused until it is repaired", async () => {
  const { ward, other } = await newWard();
  const copy = await ward.using(async ({ sessions }) => {
    await sessions.rename(other, "copied");
    const copy = ward.copy();
    await sessions.rename(other, "too late");
    cpSync(own(ward, "journal.end"), own(copy, "journal.end"));
    return copy;
  });
  await expect(labelsOf(copy)).rejects.toEqual(failure("DAMAGED"));
  await copy.repair();
  expect(await labelsOf(copy)).toContain("copied");
});
