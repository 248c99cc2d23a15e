// The bare store's crash tests at every step and call. `npm test` tries only a sample of those.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export async function run({ quick, scratch }) {
  if (quick) return undefined;
  const report = join(scratch, "report.json");
  const jest = ["--globals", '{"EVERY_STEP":true}', "--json", "--outputFile", report];
  const { status, stderr } = spawnSync(
    process.execPath,
    ["scripts/test.js", "test/store/crash.test.js", ...jest],
    { cwd: new URL("../..", import.meta.url), encoding: "utf8" },
  );
  if (status !== 0) throw new Error(stderr);
  return { "tests, each at every step": JSON.parse(readFileSync(report, "utf8")).numPassedTests };
}
