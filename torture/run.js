// Runs each part in torture/parts, and prints what it counted. docs/faults.md says what they do.
//
//   npm run torture -- [--seed N] [--only PART,…] [--quick]
//
// A part exports `run({ seed, quick, scratch, log, samples })`, which returns its counts by name
// or nothing if it was skipped, and throws at a broken promise.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";

const PARTS = readdirSync(new URL("parts", import.meta.url))
  .filter((name) => name.endsWith(".js"))
  .map((name) => basename(name, ".js"));

function readArguments() {
  const text = { type: "string" };
  const { values } = parseArgs({ options: { seed: text, only: text, quick: { type: "boolean" } } });
  const { seed = "1", only, quick = false } = values;
  if (!/^\d{1,9}$/.test(seed)) throw new Error(`--seed takes a whole number, not "${seed}".`);
  const parts = only?.split(",") ?? PARTS;
  const unknown = parts.find((name) => !PARTS.includes(name));
  if (unknown !== undefined)
    throw new Error(`There is no part "${unknown}". The parts are ${PARTS.join(", ")}.`);
  return { seed: Number(seed), parts, quick, samples: process.env.REVERIE_SAMPLES };
}

/** Leaves nothing by which a part could reach a developer's keys, configuration or history. */
function clearEnvironment(root) {
  for (const name of Object.keys(process.env)) if (name !== "PATH") delete process.env[name];
  Object.assign(process.env, { HOME: mkdtempSync(join(root, "home-")), TMPDIR: root });
}

/** Says whether the part passed. The files of one that failed are kept. */
async function runPart(name, { seed, quick, samples }, root) {
  const scratch = join(root, name);
  mkdirSync(scratch);
  const log = (line) => console.error(`${name}: ${line}`);
  const start = performance.now();
  try {
    const { run } = await import(`./parts/${name}.js`);
    const counts = await run({ seed, quick, scratch, log, samples });
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    console.log(counts ? `${name}: passed in ${seconds} s` : `${name}: skipped`);
    for (const [what, count] of Object.entries(counts ?? {}))
      console.log(`${count.toLocaleString("en-US").padStart(12)}  ${what}`);
    rmSync(scratch, { recursive: true, force: true });
    return true;
  } catch (error) {
    console.log(`${name}: FAILED`, error);
    console.log(`Its files are in ${scratch}. To run it again:`);
    console.log(`  npm run torture -- --only ${name} --seed ${seed}${quick ? " --quick" : ""}`);
    return false;
  }
}

let options;
try {
  options = readArguments();
} catch (error) {
  console.error(error.message);
  process.exit(2);
}

const root = realpathSync(mkdtempSync(join(tmpdir(), "reverie-torture-")));
clearEnvironment(root);
let passed = true;
for (const name of options.parts) passed = (await runPart(name, options, root)) && passed;
if (passed) rmSync(root, { recursive: true, force: true });
// A part that failed may have left a store or a timer open.
process.exit(passed ? 0 : 1);
