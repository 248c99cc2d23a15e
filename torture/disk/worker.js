// Puts each operation that it is sent through its faults. It is a process of its own, since it
// replaces the source of ids.
import { join } from "node:path";
import { inspect } from "node:util";
import { seededBytes } from "../../test/support/simulated-disk.js";
import { cutsOf, failuresOf } from "./faults.js";
import { OPERATIONS } from "./operations.js";
import { Trial } from "./trial.js";
import { World } from "./world.js";

/** With `most`, it tries only that many of the faults, chosen by the seed. */
async function torture({ name, folder, seed, most = Infinity }) {
  const trial = new Trial(OPERATIONS[name], new World(join(folder, name)), seed);
  const { calls, steps } = await trial.rehearse();
  const faults = [...cutsOf(trial, steps), ...failuresOf(trial, calls)];
  const lot = (fault) => seededBytes(`${seed} ${name} ${fault.name}`, 4).readUInt32BE();
  const counts = { operations: 1 };
  for (const fault of faults.filter((one) => lot(one) / 2 ** 32 < most / faults.length)) {
    await fault.run().catch((cause) => {
      throw new Error(`After ${fault.name}`, { cause });
    });
    counts[fault.kind] = (counts[fault.kind] ?? 0) + 1;
  }
  return { ...counts, ...trial.counts };
}

process.on("message", (order) =>
  torture(order).then(
    (counts) => process.send({ counts }),
    (error) => process.send({ failure: inspect(error, { depth: 6 }) }),
  ),
);
