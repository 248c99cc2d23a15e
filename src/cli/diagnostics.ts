/**
 * A log of what went wrong and where, apart from history. It holds no message, since a message can
 * quote a prompt, a file or a provider's reply. So it is safe to attach to a report of a fault.
 */

import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  renameSync,
  statSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { homeFolder } from "./home.ts";
import { Output } from "./output.ts";

type Level = "warning" | "error" | "crash";

/** A full log becomes `diagnostics.log.1`, in place of the one before. */
const MOST_BYTES = 256 << 10;
const MOST_CAUSES = 3;
const MOST_FRAMES = 10;
const LONGEST_FRAME = 240;

/** Output that also logs each error and warning that it shows. */
export class LoggedOutput extends Output {
  /** The command's name, without its arguments, once that is known. */
  command: string | undefined;
  readonly #logged = new Set<string>();

  override warn(...args: Parameters<Output["warn"]>): void {
    const [warning] = args;
    // A warning has no stack of its own, and the way here says which one it is.
    if (!this.#logged.has(warning.message))
      this.log("warning", warning instanceof Error ? warning : new Error());
    this.#logged.add(warning.message);
    super.warn(...args);
  }

  override error(...args: Parameters<Output["error"]>): void {
    if (args[0].kind !== "interrupted") this.log("error", args[0]);
    super.error(...args);
  }

  /** It never throws, and never makes the home. It is synchronous, so that a crash can use it. */
  log(level: Level, thrown: unknown): void {
    try {
      const entry = {
        at: new Date().toISOString(),
        level,
        command: this.command,
        pid: process.pid,
        version: manifest.version,
        node: process.versions.node,
        ...factsOf(thrown, MOST_CAUSES),
      };
      append(join(homeFolder(), "diagnostics.log"), `${JSON.stringify(entry)}\n`);
    } catch {
      // There is nowhere left to report this, and the command matters more than its log.
    }
  }
}

function factsOf(thrown: unknown, causes: number): object {
  if (!(thrown instanceof Error)) return {};
  const { code, syscall, message, stack = "", cause } = thrown as NodeJS.ErrnoException;
  const word = (value: unknown, shape: RegExp) =>
    typeof value === "string" && shape.test(value) ? value : undefined;
  // A stack begins with the message, whose own lines may look like frames.
  const start = stack.indexOf(message);
  const lines = start < 0 ? [] : stack.slice(start + message.length).split("\n    at ");
  return {
    type: word(thrown.name, /^\w{1,40}$/),
    code: word(code, /^[A-Z][A-Z\d_]{1,39}$/),
    syscall: word(syscall, /^\w{1,20}$/),
    stack: lines.slice(1, MOST_FRAMES + 1).map((frame) => frame.slice(0, LONGEST_FRAME)),
    cause: cause !== undefined && causes > 0 ? factsOf(cause, causes - 1) : undefined,
  };
}

/** One appending write keeps the line whole among other processes', without a lock to wait for. */
function append(path: string, line: string): void {
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK } = constants;
  const file = openSync(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
  try {
    writeSync(file, line);
    const { size, ino } = fstatSync(file);
    // Another process may have moved this file aside already.
    if (size > MOST_BYTES && statSync(path).ino === ino) renameSync(path, `${path}.1`);
  } finally {
    closeSync(file);
  }
}
