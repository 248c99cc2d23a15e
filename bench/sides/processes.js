/** Whole processes: reverie's built command, and bare Node. `folder` is a reverie home. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { COMMAND } from "../harness/build.js";
import { stopwatch } from "../harness/stopwatch.js";

const PEAK_MEMORY = new URL("../harness/peak-memory.js", import.meta.url).href;
/** How much of what a process prints is handed back, for checking. */
const KEPT_BYTES = 2 << 20;
let commandsRun = 0;

export function command({ args, ...place }) {
  return runNode([COMMAND, ...args], place);
}

/** Each call runs the next of `commands`, for work that cannot be done twice. */
export function nextCommand({ commands, ...place }) {
  return command({ args: commands[commandsRun++], ...place });
}

export function bareNode(place) {
  return runNode(["-e", "0"], place);
}

/** A process's peak counts its parent's memory at the spawn, so call this from a fresh child. */
export function peakMemory({ args, ...place }) {
  return runNode(["--import", PEAK_MEMORY, COMMAND, ...args], place);
}

export async function runEach({ prompts, ...place }) {
  for (const prompt of prompts) await command({ args: ["run", prompt], ...place });
}

async function runNode(args, { folder, project, env }) {
  const elapsed = stopwatch();
  const child = spawn(process.execPath, args, {
    cwd: project,
    env: { HOME: process.env.HOME, REVERIE_HOME: folder, ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  let outputBytes = 0;
  const opening = [];
  child.stdout.on("data", (chunk) => {
    if ((outputBytes += chunk.length) <= KEPT_BYTES) opening.push(chunk);
  });
  const [[status, signal], errors, peak] = await Promise.all([
    once(child, "close"),
    text(child.stderr),
    text(child.stdio[3]),
  ]);
  const ms = elapsed();

  if (status !== 0) {
    throw new Error(`node ${args.join(" ")} ended with ${signal ?? `status ${status}`}: ${errors}`);
  }
  return { ms, outputBytes, opening: Buffer.concat(opening).toString(), peakBytes: Number(peak) };
}
