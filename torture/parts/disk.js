// Cuts the power at every write of each of the library's operations, and fails each call in turn.
import { fork } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { OPERATIONS } from "../disk/operations.js";

const QUICK_FAULTS_EACH = 4;
const MOST_WORKERS = 8;

export async function run({ seed, quick, scratch, log }) {
  const folder = mkdtempSync(`${inMemory() ?? scratch}/reverie-disk-`);
  // The longest are the last in the table, and should not be the last to start.
  const waiting = Object.keys(OPERATIONS).reverse();
  const totals = {};
  const work = async () => {
    const worker = fork(new URL("../disk/worker.js", import.meta.url));
    const ended = once(worker, "exit").then(([code]) => [{ failure: `It exited with ${code}.` }]);
    try {
      for (let name; (name = waiting.shift());) {
        worker.send({ name, folder, seed, most: quick ? QUICK_FAULTS_EACH : undefined });
        const [{ counts, failure }] = await Promise.race([once(worker, "message"), ended]);
        if (failure) {
          waiting.length = 0;
          throw new Error(`In "${name}": ${failure}`);
        }
        for (const [what, count] of Object.entries(counts))
          totals[what] = (totals[what] ?? 0) + count;
        if (!quick) log(name);
      }
    } finally {
      worker.kill();
      await ended;
    }
  };
  const length = Math.min(availableParallelism(), MOST_WORKERS);
  const outcomes = await Promise.allSettled(Array.from({ length }, work));
  rmSync(folder, { recursive: true, force: true });
  for (const { status, reason } of outcomes) if (status === "rejected") throw reason;
  return totals;
}

/** The indexes and git's copies are real files, and on a real disk they take most of the time. */
function inMemory() {
  try {
    accessSync("/dev/shm", constants.W_OK);
    return "/dev/shm";
  } catch {
    return undefined;
  }
}
