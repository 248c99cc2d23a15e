// Feeds spoilt input to each parser, in a worker with a cap on its memory and a watchdog on its time.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { bundleLibrary } from "../../scripts/bundle.js";

const HEAP_MIB = 512;
/** Time on a processor is the same on a busy machine. The clock catches what only waits. */
const SECONDS_FOR_A_CASE = { processor: 20, clock: 240 };
const QUICK_SHARE = 1 / 30;

/** For each file in ../fuzz, its targets and how many cases each gets. */
const TARGETS = {
  imports: {
    claudeCode: 20,
    codex: 20,
    gemini: 20,
    opencode: 20,
    pi: 20,
    messages: 20,
    ownExport: 20,
    agentsSdk: 8,
  },
  text: { query: 150, noteFile: 400, redactor: 1000 },
  packs: { pack: 1000, receivedPack: 1000, salvagedPack: 100, delta: 20_000 },
  store: { tree: 20_000, commit: 20_000, journal: 2000, packedRefs: 20_000 },
  wire: { protocol: 5000, backupHeader: 1000 },
};

export async function run({ seed, quick, scratch, samples }) {
  await bundleLibrary({
    entryPoints: [join(import.meta.dirname, "../fuzz/internals.js")],
    splitting: false,
    outfile: join(import.meta.dirname, "../dist/fuzz.js"),
  });
  const counts = {};
  for (const [file, targets] of Object.entries(TARGETS)) {
    for (const [name, all] of Object.entries(targets)) {
      const [folder, cases] = [join(scratch, name), Math.ceil(quick ? all * QUICK_SHARE : all)];
      mkdirSync(folder);
      const { accepted, refused } = await runTarget({ file, name, seed, cases, folder, samples });
      counts[`inputs to ${name}, ${refused} of them refused`] = accepted + refused;
    }
  }
  return counts;
}

async function runTarget(target) {
  const current = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(new URL("../fuzz/worker.js", import.meta.url), {
    workerData: { ...target, current },
    // The stack is that of a main thread, not the four times larger one of a worker.
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB, stackSizeMb: 1.2 },
  });
  let watchdog;
  try {
    return await new Promise((resolve, reject) => {
      let start;
      watchdog = setInterval(() => {
        const now = {
          number: Atomics.load(current, 0),
          processor: process.cpuUsage().user / 1e6,
          clock: process.uptime(),
        };
        if (now.number !== start?.number) start = now;
        for (const [kind, seconds] of Object.entries(SECONDS_FOR_A_CASE))
          if (now[kind] - start[kind] > seconds)
            reject(new Error(`It took over ${seconds} s of ${kind} time.`));
      }, 500);
      worker.on("message", resolve).on("error", reject);
    });
  } catch (cause) {
    throw new Error(`Case ${Atomics.load(current, 0)} of ${target.name} failed.`, { cause });
  } finally {
    clearInterval(watchdog);
    await worker.terminate();
  }
}
