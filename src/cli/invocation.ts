import { resolve } from "node:path";
import type { PageOptions } from "../base/page.ts";
import { quote } from "../base/text.ts";
import { parseTyped } from "../config/keys.ts";
import { layOver, type Layer } from "../config/layers.ts";
import type { Reverie } from "../library/reverie.ts";
import { usageError } from "./command.ts";
import { asReverieError } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { openHome } from "./open.ts";
import type { Output } from "./output.ts";
import type { Keyboard } from "./prompt/keyboard.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CONFIG_FLAGS = ["provider", "model", "effort", "mode", "permission-mode"] as const;

/** One run of the command line: its flags, its output, and the store once a command asks for it. */
export class Invocation {
  readonly flags: Flags;
  readonly out: Output;
  /** Set while the prompt is reading the terminal, so that a question can borrow its keys. */
  keyboard: Keyboard | undefined;
  #reverie: Reverie | undefined;

  constructor(flags: Flags, out: Output) {
    this.flags = flags;
    this.out = out;
  }

  get reverie(): Reverie {
    return (this.#reverie ??= openHome(
      { cwd: this.path("."), onWarning: (warning) => this.out.warn(warning) },
      () => [this.overrides],
    ));
  }

  /** Whether there is a person to ask. */
  get isInteractive(): boolean {
    return process.stdin.isTTY && this.out.isTerminal && !this.out.isJson;
  }

  /** Where a turn's questions go, if anyone can answer them. Its answer may be going to a file. */
  get screen(): NodeJS.WriteStream | undefined {
    // Merely looking at stdin opens it, which takes time, so it comes last.
    const screen = [process.stderr, process.stdout].find(({ isTTY }) => isTTY);
    if (!screen || this.out.isJson) return undefined;
    return process.stdin.isTTY && !process.stdin.readableEnded ? screen : undefined;
  }

  get page(): PageOptions {
    return { limit: this.wholeNumber("limit") };
  }

  /** What `-c` and then the flags set. They are one layer, so all of it is for the same provider. */
  get overrides(): Layer {
    const pairs = (this.flags.c ?? []).map(
      (pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)] as const,
    );
    const flagged = CONFIG_FLAGS.flatMap((flag) => {
      const value = this.flags[flag];
      return value === undefined ? [] : [[flag.replace("-", "_"), value] as const];
    });
    // A price's rates, or two keys that change places, are valid only together.
    const isEntry = ([key]: readonly [string, string]) => /^(keys|prices)\./.test(key);
    const typed = [
      ...pairs.filter((pair) => !isEntry(pair)).map(([key, text]) => ({ [key]: text })),
      Object.fromEntries(pairs.filter(isEntry)),
    ].map((given) => parseTyped(given, "-c"));
    const values = {
      ...typed.reduce(layOver, {}),
      ...parseTyped(Object.fromEntries(flagged), "a flag"),
    };
    return { origin: "the command line", values };
  }

  /** `path` as seen from the folder that `-C` names. */
  path(path: string): string {
    return resolve(this.flags.C ?? ".", path);
  }

  wholeNumber(flag: "limit" | "seq" | "port" | "after"): number | undefined {
    const text = this.flags[flag];
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw usageError(`--${flag} cannot be ${quote(text)}.`, "Use a whole number, 0 or more.");
  }

  /** `--format`, or else the one that `--output` ends in, or else the first. */
  format<Format extends string>(formats: readonly [Format, ...Format[]]): Format {
    const { format, output = "" } = this.flags;
    const chosen = formats.find((known) =>
      format === undefined ? output.endsWith(`.${known}`) : known === format,
    );
    if (chosen ?? format === undefined) return chosen ?? formats[0];
    throw usageError(`--format cannot be ${quote(format)}.`, `Use ${formats.join(" or ")}.`);
  }

  /** Runs `work` with a signal that Ctrl+C aborts. A second Ctrl+C ends the process at once. */
  async interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const stop = () => controller.abort();
    for (const signal of STOP_SIGNALS) process.once(signal, stop);
    try {
      return await work(controller.signal);
    } finally {
      for (const signal of STOP_SIGNALS) process.off(signal, stop);
    }
  }

  /** Puts right what a killed rewind left. A store that cannot be opened is the command's to report. */
  async recover(): Promise<void> {
    try {
      await this.reverie.recover();
    } catch (error) {
      if (this.#reverie) this.out.warn(asReverieError(error));
    }
  }

  async close(): Promise<void> {
    await this.#reverie?.close();
  }
}
