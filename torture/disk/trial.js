// Runs one operation on a simulated disk, and judges the states that faults leave.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { doctor } from "../../dist/index.js";
import { CHANGES_THE_DISK, SimulatedDisk } from "../../test/support/simulated-disk.js";
import { checkFsck, checkSessionsResume } from "../check.js";
import { pictureOf } from "./picture.js";
import { packsOf, said, startingHistory } from "./steps.js";
import { seedIds } from "./world.js";

const STATES = "distinct states recovered from";
const FSCKS = "distinct repositories given to git fsck";
/** What recovery says of itself. Any other warning after a fault is a failure. */
const RECOVERED = /cut short/;
/** Kernel locks end with their process, so these files say nothing after a crash. */
const LOCKS = /^reverie\/(locks|claims)\//;
const LITTER = /\.lock$|^reverie\/writing-refs$|^reverie\/tmp\/.*[^/]$/;

/** A state is `{ disk, files, acknowledged }`: the real files, and how many acknowledgements came. */
export class Trial {
  counts = { [STATES]: 0, [FSCKS]: 0 };
  /** The home before the operation, and at each acknowledgement. */
  #pictures = [];
  #judged = new Set();
  #seenByGit = new Set();

  constructor(operation, world, seed) {
    Object.assign(this, { operation, world, seed });
  }

  /** Runs it undisturbed. Gives its calls, and the state before each that changes the disk. */
  async rehearse() {
    const { operation, world } = this;
    const disk = new SimulatedDisk();
    seedIds(`${this.seed} prepare`);
    if (!operation.isFirst) await world.with(disk, (reverie) => startingHistory(reverie, world));
    await world.with(disk, async (reverie) => {
      await operation.prepare?.({ reverie, world, disk });
      this.start = { disk: disk.afterKill(), files: world.files(), acknowledged: 0 };
    });

    const [calls, steps, marks] = [[], [], [this.start]];
    const run = this.begin(() => marks.push(run.state()));
    run.disk.onCall = (call, path) => {
      calls.push(call);
      if (CHANGES_THE_DISK.test(call)) steps.push({ ...run.state(), at: `${call} ${path}` });
    };
    await run.perform();
    const ownCalls = calls.length;
    await run.close();
    steps.push({ ...run.state(), at: "the end" });
    assert.deepEqual(world.warnings.splice(0), []);

    for (const { disk, files } of marks) {
      world.putBack(files);
      const copy = disk.afterKill();
      if (operation.isRepair) await operation.run({ world, disk: copy });
      this.#pictures.push(await world.with(copy, (reverie) => pictureOf(reverie, world)));
    }
    this.#checkEffect(run.disk);
    return { calls: operation.includesClose ? calls : calls.slice(0, ownCalls), steps };
  }

  /** A process that is about to run the operation. Each makes the same calls, until one fails. */
  begin(onAcknowledged = () => {}) {
    const { operation, world } = this;
    const disk = this.start.disk.afterKill();
    world.putBack(this.start.files);
    world.dropIndexes();
    seedIds(`${this.seed} run`);
    const acknowledge = () => (run.acknowledged++, onAcknowledged());
    const run = {
      disk,
      acknowledged: 0,
      reverie: undefined,
      state: () => ({
        disk: disk.afterKill(),
        files: world.files(),
        acknowledged: run.acknowledged,
      }),
      async perform() {
        if (!operation.isRepair) run.reverie = world.open(disk);
        await operation.run({ reverie: run.reverie, world, disk, acknowledge });
        if (run.acknowledged === 0) acknowledge();
      },
      close: async () => run.reverie?.close(),
    };
    return run;
  }

  /** What the next process finds. A state that was judged before is passed over. */
  async judge({ disk, files, acknowledged }) {
    const { operation, world } = this;
    const real = [...files].filter(([path]) => path.startsWith("app/")).join();
    const key = `${disk.digest(world.gitDir, LOCKS)} ${acknowledged} ${real}`;
    if (this.#judged.has(key)) return;
    this.#judged.add(key);
    this.counts[STATES]++;
    world.putBack(files);
    world.warnings.length = 0;
    seedIds(`${this.seed} recover`);

    if (operation.isRepair && !acknowledged) await operation.run({ world, disk });
    // Until it has a journal, a store is not a whole repository yet.
    if (disk.stat(join(world.gitDir, "reverie/journal"))) this.#checkWithGit(disk);
    const { problems } = await doctor({ home: world.home, disk });
    assert.deepEqual(problems, [], "doctor finds damage");
    await world.with(disk, async (reverie) => {
      await this.finish(reverie, disk, acknowledged);
      await checkSessionsResume(reverie);
      const session = await reverie.sessions.create();
      await session.record("Is anything in the way?", [said("No.")]);
      await session.close();
      await reverie.store.gc();
    });
    const litter = [...disk.filesBelow(world.gitDir).keys()].filter((path) => LITTER.test(path));
    litter.push(...packsOf(disk, world).halves);
    assert.deepEqual(litter, [], "files are left after a write and a gc");
    const warnings = world.warnings.filter((message) => !RECOVERED.test(message));
    assert.deepEqual(warnings, [], "the next process is warned");
  }

  /** Checks that the operation is whole or absent, and does it again unless it is whole. */
  async finish(reverie, disk, acknowledged) {
    const { operation, world } = this;
    const [before, after] = [this.#pictures[0], this.#pictures.at(-1)];
    const context = { reverie, world, disk, acknowledge: () => {} };
    const found = await pictureOf(reverie, world);
    const allowed = this.#pictures.slice(acknowledged, acknowledged + 2);
    const isDone = allowed.length === 1;
    if (!allowed.some((picture) => isDeepStrictEqual(picture, found))) {
      if (isDone || !operation.checkPart) assert.deepEqual(found, allowed.at(-1));
      await operation.checkPart({ ...context, found, before, after });
    }
    if (isDone) await operation.checkDone?.(context);
    const isAbsent = isDeepStrictEqual(found, before);
    const isWhole = isDeepStrictEqual(found, after);
    if (isDone || operation.isRepair || (isWhole && !isAbsent && !operation.isRepeatable)) return;

    await operation.run(context);
    await operation.checkDone?.(context);
    const again = await pictureOf(reverie, world);
    if (isAbsent || isWhole || operation.isRepeatable) assert.deepEqual(again, after);
    else assert(JSON.stringify(again).includes(operation.shows), "doing it again has no effect");
  }

  /** An operation that did nothing would pass every other check. */
  #checkEffect(disk) {
    const { world } = this;
    const { shows, hides, checkEffect } = this.operation;
    assert.notEqual(disk.digest(world.gitDir, LOCKS), this.start.disk.digest(world.gitDir, LOCKS));
    checkEffect?.({ disk, world });
    const [before, after] = [0, -1].map((at) => JSON.stringify(this.#pictures.at(at)));
    if (shows) assert(!before.includes(shows) && after.includes(shows), `${shows} in ${after}`);
    else if (hides)
      assert(before.includes(hides) && !after.includes(hides), `${hides} in ${after}`);
    else assert.equal(after, before);
  }

  /** Git is slow to start, and most states differ in nothing that it looks at. */
  #checkWithGit(disk) {
    const { gitDir, base } = this.world;
    const seen = disk.digest(gitDir, /^reverie\//);
    if (this.#seenByGit.has(seen)) return;
    this.#seenByGit.add(seen);
    this.counts[FSCKS]++;
    const copy = join(base, "survivor.git");
    disk.copyOut(gitDir, copy);
    checkFsck(copy);
    rmSync(copy, { recursive: true });
  }
}
