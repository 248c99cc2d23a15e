// Puts each operation that it is sent through its faults. It is a process of its own, since it
// replaces the source of ids.
import { join } from "node:path";
import { inspect } from "node:util";
import { seededBytes } from "../../test/support/simulated-disk.js";
import { cutsOf, failuresOf, NOT_REACHED } from "./faults.js";
import { OPERATIONS } from "./operations.js";
import { Trial } from "./trial.js";
import { World } from "./world.js";

// Folding on a timer would make an operation's calls depend on the speed of the machine.
const FOLD_DELAY_MS = 1000;
const { setTimeout } = globalThis;
globalThis.setTimeout = (work, delay, ...rest) =>
  setTimeout(work, delay === FOLD_DELAY_MS ? 2 ** 30 : delay, ...rest);

/** With `most`, it tries only that many of the faults, chosen by the seed. */
async function torture({ name, folder, seed, most = Infinity }) {
  const trial = new Trial(OPERATIONS[name], new World(join(folder, name)), seed);
  const { calls, steps } = await trial.rehearse();
  const faults = [...cutsOf(trial, steps), ...failuresOf(trial, calls)];
  const lot = (fault) => seededBytes(`${seed} ${name} ${fault.name}`, 4).readUInt32BE();
  const counts = { operations: 1 };
  for (const fault of faults.filter((one) => lot(one) / 2 ** 32 < most / faults.length)) {
    const outcome = await fault.run().catch((cause) => {
      throw new Error(`After ${fault.name}`, { cause });
    });
    const kind = outcome === NOT_REACHED ? NOT_REACHED : fault.kind;
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  return { ...counts, ...trial.counts };
}

process.on("message", (order) =>
  torture(order).then(
    (counts) => process.send({ counts }),
    (error) => process.send({ failure: inspect(error, { depth: 6 }) }),
  ),
);
