import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { COMMAND } from "../harness/build.js";
import { stopwatch } from "../harness/stopwatch.js";
import { filledIn } from "./timings.js";

const PROBE = join(import.meta.dirname, "processor-time.cjs");

export function environmentOf({ folder, userHome }) {
  return { PATH: process.env.PATH, HOME: userHome, REVERIE_HOME: folder };
}

/**
 * Gives a function that runs and times one command line, and returns what it printed, parsed if that
 * is JSON. A command that goes on is stopped once it has printed `until`.
 */
export function timedShell(site, timings) {
  return async (line, { input, until, work = line } = {}) => {
    const args = line.split(" ").map((word) => filledIn(word, site.names));
    const elapsed = stopwatch();
    const child = spawn(process.execPath, ["--require", PROBE, COMMAND, ...args], {
      cwd: site.project,
      env: environmentOf(site),
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe", "pipe"],
    });
    child.stdin?.end(input);
    let [output, errors, ms] = ["", ""];
    const stopIfDone = () => {
      if (ms !== undefined || !until?.test(output + errors)) return;
      ms = elapsed();
      child.kill("SIGINT");
    };
    child.stdout.setEncoding("utf8").on("data", (chunk) => stopIfDone((output += chunk)));
    child.stderr.setEncoding("utf8").on("data", (chunk) => stopIfDone((errors += chunk)));
    const [[status], cpu] = await Promise.all([once(child, "close"), text(child.stdio[3])]);
    if (ms === undefined && (until || status !== 0))
      throw new Error(`reverie ${line} ended with status ${status}: ${errors}${output}`);
    timings.add(work, { ms: ms ?? elapsed(), cpu: Number(cpu) });
    return args.includes("--json") && !until ? JSON.parse(output) : output;
  };
}
