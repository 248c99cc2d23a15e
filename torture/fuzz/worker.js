// Runs the cases of one target. Before each it says which, so that a hang or a crash has a name.
import { parentPort, workerData } from "node:worker_threads";
import { randomOf } from "./random.js";

/** A worker's own limits do not count Buffers. */
const MOST_BUFFER_BYTES = 1 << 30;

const { file, name, seed, cases, folder, samples, current } = workerData;
const run = await (await import(`./${file}.js`))[name](folder, samples);
const counts = { accepted: 0, refused: 0 };
for (let number = 1; number <= cases; number++) {
  Atomics.store(current, 0, number);

  for (const outcome of [await run(randomOf(`${seed} ${name} ${number}`))].flat())
    counts[outcome]++;
  if (number % 16 === 0 && process.memoryUsage().arrayBuffers > MOST_BUFFER_BYTES)
    throw new Error("Buffers take over 1 GiB.");
}
await run.close?.();
parentPort.postMessage(counts);
