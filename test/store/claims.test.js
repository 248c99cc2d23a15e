import { readdirSync } from "node:fs";
import { join } from "node:path";
import { SimulatedDisk, systemError } from "../support/simulated-disk.js";
import { failure, openStore } from "./support/stores.js";

test("of many takers at once, one wins and the rest are told who", async () => {
  const claims = openStore().claims("session");
  const results = await Promise.all([0, 1, 2, 3].map((n) => claims.take("one", { n })));
  const n = results.findIndex(({ claim }) => claim);
  expect(results.toSpliced(n, 1)).toEqual(Array(3).fill({ heldBy: { n } }));
  await results[n].claim.release();
});

test("a holder can change its description, and leaves no file behind", async () => {
  const store = openStore();
  const claims = store.claims("session");
  const { claim } = await claims.take("one", { state: "a long description\nof two lines" });
  await claim.describe({ state: "short" });
  expect(await claims.inspect("one", async (holder) => holder)).toEqual({ state: "short" });
  await claim.release();
  expect(await claims.inspect("one", async (holder) => holder)).toBeUndefined();
  expect(readdirSync(join(store.gitDir, "reverie/claims/session"))).toEqual([]);
});

test("a claim that was released cannot touch the next holder's", async () => {
  const claims = openStore().claims("session");
  const { claim: first } = await claims.take("one", { who: "first" });
  await first.release();
  const { claim: second } = await claims.take("one", { who: "second" });

  await first.describe({ who: "first again" });
  await first.release();
  expect(await claims.take("one", { who: "third" })).toEqual({ heldBy: { who: "second" } });
  await second.release();
});

test.each([
  ["ENOSPC", "write", "DISK_FULL"],
  ["EROFS", "openToWrite", "READ_ONLY"],
])("a take that meets %s is explained, and holders can still be seen", async (errno, at, code) => {
  const disk = new SimulatedDisk();
  const claims = openStore("/store.git", disk).claims("session");
  await claims.take("one", { who: "first" });
  disk.onCall = (call, path) => {
    if (call === at) throw systemError(errno, path);
  };
  await expect(claims.take("two", { who: "second" })).rejects.toEqual(failure(code));
  expect([...(await claims.holders()).keys()]).toEqual(["one"]);
  expect(disk.openFiles).toBe(1);
});
