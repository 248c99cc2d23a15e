/** Measures reverie beside its peers. docs/performance.md has the targets and the results. */

import { mkdirSync, mkdtempSync, realpathSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Fixtures } from "./fixtures.js";
import { stopChildren } from "./harness/child.js";
import { resetFolder } from "./harness/folders.js";
import { parseOptions, USAGE } from "./options.js";
import { MISSED } from "./report/lines.js";
import { report } from "./report/report.js";
import { manyWriters, oneWriter } from "./rows/append.js";
import { commands, prompt, resume, search } from "./rows/commands.js";
import { importAgain, importWide } from "./rows/import.js";
import { graphThread } from "./rows/langgraph.js";
import { fork, openContext, readAll } from "./rows/long.js";
import { manyNotes } from "./rows/memory.js";
import { flatMemory, manyClients } from "./rows/stream.js";
import { survey, SURVEY_PARTS } from "./rows/survey.js";
import { firstSync, quietSync } from "./rows/sync.js";
import { aroundCommand, aroundEdit, firstCheckpoint } from "./rows/tree.js";
import { disk, list } from "./rows/wide.js";

/** A row states its `method`, names the fixtures that it `needs`, and can `measure` its lines. */
const ROWS = {
  1: oneWriter,
  2: manyWriters,
  3: openContext,
  4: fork,
  5: readAll,
  6: list,
  7: disk,
  8: commands,
  9: resume,
  10: importWide,
  11: importAgain,
  12: search,
  13: aroundEdit,
  14: aroundCommand,
  15: firstCheckpoint,
  16: manyNotes,
  17: graphThread,
  prompt,
  survey,
  stream: manyClients,
  "stream-memory": flatMemory,
  sync: quietSync,
  "first-sync": firstSync,
};

/** Linux's magic numbers, from statfs(2). */
const FILE_SYSTEMS = {
  0xef53: "ext4",
  0x58465342: "XFS",
  0x9123683e: "Btrfs",
  0x794c7630: "overlayfs",
  0x01021994: "tmpfs",
};

process.once("SIGINT", () => process.exit(130));
try {
  const options = parseOptions(process.argv.slice(2), Object.keys(ROWS), Object.keys(SURVEY_PARTS));
  if (options.help) console.log(USAGE);
  else process.exitCode = (await run(options)) ? 0 : 1;
} catch (error) {
  console.error(error.message);
  await stopChildren();
  process.exit(2);
}

/** Prints the report, and tells whether every target was met. */
async function run({ rows, seed, scale, keep, parts }) {
  const root = makeRoot(keep && join(keep, `seed-${seed}-scale-${scale}`));
  const { type } = statfsSync(root);
  const fileSystem = FILE_SYSTEMS[type] ?? `file system 0x${type.toString(16)}`;
  if (fileSystem === "tmpfs") {
    throw new Error(
      `${root} is in memory, where a sync is free. Use --keep or TMPDIR to pick a disk.`,
    );
  }
  const home = resetFolder(join(root, "home"));
  const bench = { seed, scale, parts, root, home, scratch: join(root, "scratch") };
  const rebuildOutdated = rows.some((row) => ROWS[row].needsCurrentStores);
  const fixtures = (bench.fixtures = new Fixtures(bench, { rebuildOutdated }));
  bench.project = (await fixtures.get("project")).folder;

  // Everything is built, side by side, before anything is timed.
  console.error(`Preparing ${root}`);
  const names = rows.flatMap((row) => Object.values(ROWS[row].needs));
  const built = new Map(
    await Promise.all(names.map(async (name) => [name, await fixtures.get(name)])),
  );

  const results = [];
  for (const row of rows) {
    console.error(`Measuring row ${row}`);
    const { method, needs, measure } = ROWS[row];
    const given = Object.entries(needs).map(([key, name]) => [key, built.get(name)]);
    results.push({ row, method, lines: await measure(bench, Object.fromEntries(given)) });
  }
  rmSync(bench.scratch, { recursive: true, force: true });

  const shapes = [...built]
    .filter(([name]) => name.startsWith("data/"))
    .map(([name, shape]) => [basename(name), shape]);
  console.log(`\n${report({ bench, shapes, results, fileSystem })}`);
  return results.every(({ lines }) => lines.every(({ verdict }) => verdict !== MISSED));
}

function makeRoot(kept) {
  const root = kept || mkdtempSync(join(tmpdir(), "reverie-bench-"));
  if (kept) mkdirSync(root, { recursive: true });
  else process.once("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  return realpathSync(root);
}
