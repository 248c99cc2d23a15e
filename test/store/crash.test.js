import { isDeepStrictEqual } from "node:util";
import { expectSoundRepository } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { CHANGES_THE_DISK, SimulatedDisk } from "../support/simulated-disk.js";
import { GIT_DIR, Ledger, SCENARIOS } from "./support/scenarios.js";
import { append, contentsOf, failure, logOf, withStore } from "./support/stores.js";

/** `npm run torture` tries every step and call. It is odd, so that both errors take their turn. */
const STRIDE = globalThis.EVERY_STEP ? 1 : 11;
const POWER_CUTS_PER_STEP = 5;
const JOURNAL = `${GIT_DIR}/reverie/journal`;
const LATER = "refs/heads/later";

// Folding on a timer would make the steps depend on the speed of the machine.
beforeAll(() => jest.spyOn(globalThis, "setTimeout").mockReturnValue({ unref: () => undefined }));
afterAll(() => jest.restoreAllMocks());

describe.each(SCENARIOS)("$name", ({ prepare, run }) => {
  let prepared;
  let steps;
  beforeAll(async () => {
    const ledger = new Ledger(new SimulatedDisk());
    await prepare(ledger);
    prepared = ledger.disk.afterKill();
    steps = await stepsOf(ledger, run);
  });

  test("loses nothing to a power cut at any step", async () => {
    await forEachStep(steps, async ({ disk, allowed }, number) => {
      for (const seed of seedsFor(number, POWER_CUTS_PER_STEP)) {
        await expectRecovery(disk.afterPowerCut(seed), allowed);
      }
    });
  });

  test("leaves a repository that stock git accepts, whenever the power is cut", async () => {
    const checked = new Set();
    await forEachStep(steps, async ({ disk, allowed }, number) => {
      const survivor = disk.afterPowerCut(number + 1);
      // Until it has a journal, a store is not a whole repository yet.
      if (!survivor.stat(JOURNAL)) await expectRecovery(survivor, allowed);
      // Git is slow to start, and most steps change nothing that it looks at.
      const seen = survivor.digest(GIT_DIR, /^reverie\//);
      if (checked.has(seen)) return;
      checked.add(seen);
      const copy = scratchFolder("survivor");
      survivor.copyOut(GIT_DIR, copy);
      expectSoundRepository(copy);
    });
  });

  test("loses nothing to a kill at any step, another writer, and then a power cut", async () => {
    await forEachStep(steps, async ({ disk, allowed }, number) => {
      const next = new Ledger(disk.afterKill());
      expectOneOf(allowed, next.allowed[0]);
      const later = await stepsOf(next, async () => {
        await next.write({ [LATER]: "second process ".repeat(80) });
        await next.store.close();
      });
      expect(next.store.warnings).toEqual([]);

      const writing = later.filter((step) => step.allowed.length > 1);
      const [written, folded] = [later[writing.length], later.at(-1)];
      for (const seed of seedsFor(number, 3)) {
        const cut = writing.at(-1).disk.afterPowerCut(seed);
        expectOneOf([...allowed, ...next.allowed], await withStore(GIT_DIR, contentsOf, cut));
      }
      await expectRecovery(written.disk.afterPowerCut(0), next.allowed);
      await expectRecovery(folded.disk.afterPowerCut(0), next.allowed);
      await expectRecovery(folded.disk.afterPowerCut(number + 1), next.allowed);
      for (const seed of seedsFor(number, 10)) expectNoLocks(folded.disk.afterPowerCut(seed));
    });
  });

  test("explains a failure of any one call, leaks no file and loses nothing", async () => {
    for (let nth = 0; ; nth += STRIDE) {
      const disk = prepared.afterKill();
      const ledger = new Ledger(disk);
      const [errno, code] = nth % 2 ? ["EIO", "IO"] : ["ENOSPC", "DISK_FULL"];
      const failed = disk.failCall(nth, errno);
      const error = await Promise.resolve(run(ledger)).catch((thrown) => thrown);
      disk.onCall = () => {};
      if (!failed.call) return expect({ error, tried: nth > 5 }).toEqual({ tried: true });

      await explainedBy(failed.call, async () => {
        // The end mark follows a write that has succeeded, and may lag.
        const isHarmless = /^(openToWrite|write) .*journal\.end$/.test(failed.call);
        expect(error).toEqual(isHarmless ? undefined : failure(code));
        const next = new Ledger(disk.afterKill());
        expectOneOf(ledger.allowed, next.allowed[0]);
        await next.write({ [LATER]: "after the failure" });
        await expectRecovery(next.disk.afterPowerCut(0), next.allowed);

        await ledger.store.close();
        expect(disk.openFiles).toBe(0);
        expectOneOf(ledger.allowed, await withStore(GIT_DIR, contentsOf, disk.afterPowerCut(nth)));
      });
    }
  });
});

test("a store survives a power cut along with all the folders that were made for it", async () => {
  const [disk, gitDir] = [new SimulatedDisk(), "/none/of/these/existed/store.git"];
  await withStore(gitDir, (store) => append(store, "first"), disk);
  expect(await withStore(gitDir, logOf, disk.afterPowerCut(0))).toBe("first");
});

test("a transaction that only reads makes what it saw durable", async () => {
  const ledger = new Ledger(new SimulatedDisk());
  await ledger.write({ [LATER]: "first" });
  const steps = await stepsOf(ledger, () => ledger.write({ [LATER]: " second" }));

  const next = new Ledger(steps.findLast(({ call }) => call.startsWith("sync ")).disk);
  await next.write({});
  await expectRecovery(next.disk.afterPowerCut(0), [{ [LATER]: "first second" }]);
});

test("a fold never lets half of a killed writer's transaction outlive a power cut", async () => {
  const ledger = new Ledger(new SimulatedDisk());
  await ledger.write({ "refs/heads/a": "1", "refs/local/b": "1" });
  const steps = await stepsOf(ledger, () =>
    ledger.write({ "refs/heads/c": "2", "refs/local/d": "2" }),
  );
  const { disk, allowed } = steps.findLast(({ call }) => call.startsWith("sync "));

  const folding = await stepsOf(new Ledger(disk), ({ store }) => store.fold());
  await forEachStep(folding, (step) => expectRecovery(step.disk.afterPowerCut(0), allowed), 1);
});

test("the copy of a torn record is durable before the record is erased", async () => {
  const ledger = new Ledger(new SimulatedDisk());
  await ledger.write({ [LATER]: "whole" });
  const steps = await stepsOf(ledger, () => ledger.write({ [LATER]: "torn ".repeat(1000) }));

  const next = new Ledger(steps.findLast(({ call }) => call === `write ${JOURNAL}`).disk);
  await next.write({ [LATER]: "!" });
  const survivor = next.disk.afterPowerCut(0);
  const copies = survivor.list(`${GIT_DIR}/reverie`).filter(({ name }) => name.includes("torn"));
  expect(copies).toHaveLength(1);
  expect(survivor.stat(`${GIT_DIR}/reverie/${copies[0].name}`).size).toBeGreaterThan(1000);
});

/** Runs a workload, keeping the disk as a kill would leave it before each change, and at the end. */
async function stepsOf(ledger, run) {
  const { disk } = ledger;
  const steps = [];
  const keep = (call) => steps.push({ call, disk: disk.afterKill(), allowed: ledger.allowed });
  disk.onCall = (call, path) => CHANGES_THE_DISK.test(call) && keep(`${call} ${path}`);
  await run(ledger);
  disk.onCall = () => {};
  keep("the end");
  return steps;
}

async function forEachStep(steps, check, stride = STRIDE) {
  for (const [number, step] of steps.entries()) {
    // Counted from the end, where all is acknowledged and a missing sync shows.
    if ((steps.length - 1 - number) % stride !== 0) continue;
    await explainedBy(`step ${number}, ${step.call}`, () => check(step, number));
  }
}

async function explainedBy(where, check) {
  try {
    await check();
  } catch (cause) {
    throw new Error(`At ${where}`, { cause });
  }
}

function seedsFor(step, count) {
  return Array.from({ length: count }, (_, n) => n && step * count + n);
}

/** The store holds an allowed state, takes a write, and folds at once with no lock left over. */
async function expectRecovery(disk, allowed) {
  if (disk.stat(JOURNAL)) expect(disk.stat(`${GIT_DIR}/HEAD`)).toBeDefined();
  const ledger = new Ledger(disk);
  expectOneOf(allowed, ledger.allowed[0]);
  await ledger.write({ "refs/heads/recovered": "yes" });
  await ledger.store.close();
  expect(ledger.store.warnings).toEqual([]);
  expectNoLocks(disk);

  // Without the journal, what remains is what stock git sees.
  disk.remove(JOURNAL);
  expectOneOf(ledger.allowed, await withStore(GIT_DIR, contentsOf, disk));
}

function expectOneOf(allowed, found) {
  if (!allowed.some((state) => isDeepStrictEqual(state, found))) expect(found).toEqual(allowed[0]);
}

function expectNoLocks(disk) {
  expect([...disk.filesBelow(GIT_DIR).keys()].filter((name) => name.endsWith(".lock"))).toEqual([]);
}
