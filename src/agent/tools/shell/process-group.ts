/** Runs a command so that nothing in its process group outlives the call, or this process. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import { hasCode } from "../../../base/errors.ts";

/**
 * Leads the group, with the shell as $0 and the command as $1. Descriptor 3 is a socket to this
 * process, which carries the exit status.
 * - The watchdog reads it, and so wakes when this process dies, however it does. By outlasting
 *   SIGTERM, it also keeps the group's id from being reused before the last signal.
 * - `cat` gives the command a real pipe, as /dev/stdout cannot be opened on Node's sockets.
 */
const SUPERVISOR = `trap '' TERM
(read -r _ <&3; kill -s KILL 0) >/dev/null &
{ (trap - TERM; exec "$0" -c "$1") 2>&1 3<&-; echo $? >&3; } | command -p cat`;

/**
 * As above, with input, and with standard error through a `cat` of its own. The leader's is shut
 * off, or it would add "Terminated" when the `cat` of unread input is stopped.
 */
const DIALOGUE_SUPERVISOR = `trap '' TERM
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 </dev/null &
exec 5>&2 2>/dev/null
(trap - TERM; command -p cat) 5>&- | {
  { { (trap - TERM; exec "$0" -c "$1") 2>&1 >&4 3<&- 4>&-; echo $? >&3; } | command -p cat >&2; } 4>&1 | command -p cat
} 2>&5 5>&-`;

const TERM_GRACE_MS = 1000;
/** For what is already on its way. A process that has left the group may hold the pipe for ever. */
const DRAIN_MS = 250;

export interface Job {
  command: string;
  cwd: string;
  environment: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  /** Standard output and standard error, in the order in which they were written. */
  onOutput: (bytes: Buffer) => void;
  /** Gives the command standard input, and keeps its standard error out of `onOutput`. */
  dialogue?: { input: string; onError: (bytes: Buffer) => void };
}

/** An exit status, or why there is none. */
export type Ending = number | "timeout" | "interrupted" | "killed";

export async function runInGroup(job: Job): Promise<Ending> {
  const { command, cwd, environment, timeoutMs, signal, dialogue } = job;
  signal.throwIfAborted();
  const shell = ["/bin/bash", "/usr/local/bin/bash"].find((path) => existsSync(path)) ?? "/bin/sh";
  const [script, extra] = dialogue
    ? [DIALOGUE_SUPERVISOR, "pipe" as const]
    : [SUPERVISOR, "ignore" as const];
  const child = spawn("/bin/sh", ["-c", script, shell, command], {
    cwd,
    env: environment,
    detached: true,
    stdio: [extra, "pipe", extra, "pipe"],
  });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];

  const [output, status] = [child.stdio[1], child.stdio[3]] as [Readable, Readable];
  for (const stream of child.stdio) stream?.on("error", () => undefined);
  child.stdin?.end(dialogue?.input);
  const drain = (stream: Readable, onData: (bytes: Buffer) => void) =>
    new Promise((resolve) => stream.on("data", onData).on("close", resolve));
  const drained = Promise.all([
    drain(output, job.onOutput),
    dialogue && child.stderr && drain(child.stderr, dialogue.onError),
  ]);

  let end: (ending: Ending) => void = () => {};
  const ended = new Promise<Ending>((resolve) => (end = resolve));
  const interrupt = () => end("interrupted");
  const timer = setTimeout(end, timeoutMs, "timeout");
  signal.addEventListener("abort", interrupt);
  status.once("data", (line: Buffer) => end(Number(line.toString())));
  child.once("exit", () => void within(DRAIN_MS, ended).then(() => end("killed")));
  try {
    const ending = await ended;
    signalGroup(pid, "SIGTERM");
    await within(TERM_GRACE_MS, drained);
    signalGroup(pid, "SIGKILL");
    await within(DRAIN_MS, drained);
    return ending;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", interrupt);
    for (const stream of child.stdio) stream?.destroy();
  }
}

function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}

/** Waits for `event`, or for `ms` and then for one more look at pending input. */
async function within(ms: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => (timer = setTimeout(() => setImmediate(resolve), ms)));
  await Promise.race([event, late]);
  clearTimeout(timer);
}
