/** Processes on a pseudo-terminal. Setting that up and taking it down are not timed. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { COMMAND } from "../harness/build.js";
import { stopwatch } from "../harness/stopwatch.js";

const [STARTED, ENDED] = ["<started>", "<ended>"];
const CTRL_D = "\u0004";

export function prompt(place) {
  return timeUntil("/ for commands", [COMMAND, "--provider", "demo"], place);
}

export function bareNode(place) {
  return timeUntil(ENDED, ["-e", "0"], place);
}

/** Starts Node with `args`, within the shell line that `around` makes of that command. */
export function onTerminal(around, args, { cwd, env }) {
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const command = [process.execPath, ...args].map(quoted).join(" ");
  const line = `stty cols 100 rows 40; ${around(command)}`;
  return spawn("script", ["-qec", line, "/dev/null"], { cwd, env: { ...env, TERM: "xterm" } });
}

async function timeUntil(cue, args, { folder, project }) {
  // The shell waits for a line, so that the clock is running before Node starts.
  const around = (command) => `echo '${STARTED}'; read go; ${command} && echo '${ENDED}'`;
  const env = { HOME: process.env.HOME, REVERIE_HOME: folder };
  const child = onTerminal(around, args, { cwd: project, env });
  let [seen, elapsed, ms] = [""];
  child.stdout.on("data", (chunk) => {
    seen += chunk;
    if (!elapsed && seen.includes(STARTED)) {
      elapsed = stopwatch();
      child.stdin.write("\n");
    } else if (ms === undefined && seen.includes(cue)) {
      ms = elapsed();
      if (cue !== ENDED) child.stdin.write(CTRL_D);
    }
  });
  const [status] = await once(child, "close");
  if (status !== 0 || ms === undefined)
    throw new Error(`node ${args.join(" ")} ended with ${status}: ${seen}`);
  return { ms };
}
