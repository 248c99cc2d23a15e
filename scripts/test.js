// Runs jest with a scratch HOME and an almost empty environment, so that no test can reach a
// developer's keys, configuration or history. Arguments go to jest.
import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "reverie-test-")));
const { PATH, CI, REVERIE_SAMPLES } = process.env;
const jest = ["node_modules/jest/bin/jest.js", "--cacheDirectory=node_modules/.cache/jest"];

const { status } = spawnSync(process.execPath, [...jest, ...process.argv.slice(2)], {
  stdio: "inherit",
  env: { PATH, CI, REVERIE_SAMPLES, HOME: mkdtempSync(join(scratch, "home-")), TMPDIR: scratch },
});
rmSync(scratch, { recursive: true, force: true });
process.exitCode = status ?? 1;
