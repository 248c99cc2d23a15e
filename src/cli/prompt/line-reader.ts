import { createInterface, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { printable } from "../../base/text.ts";
import { CTRL_C, keysSettle, type Keyboard } from "./keyboard.ts";

const ENTER = 0x0d;
const CLEAR_LINE = "\r\u001b[K";
const BRACKETED_PASTE = { on: "\u001b[?2004h", off: "\u001b[?2004l" };

/**
 * Reads prompts from the terminal. Pasted lines are one prompt, which Enter sends. Keys pressed
 * while no prompt is showing wait for the next, so that they never mix with an answer.
 */
export class LineReader implements Keyboard {
  /** What Ctrl+C does while no prompt is showing. At one, it clears the line or leaves. */
  onInterrupt = () => {};
  readonly #keys = Object.assign(new PassThrough(), { setRawMode });
  readonly #lines: Interface;
  readonly #entered: string[] = [];
  readonly #held: (() => void)[] = [];
  #typedAhead = Buffer.alloc(0);
  #pasted = "";
  #isPasting = false;
  #isClosed = false;
  #borrower: ((keys: Buffer) => void) | undefined;
  /** Set while a prompt is showing. */
  #wake: (() => void) | undefined;

  constructor(prompt: string, completions: readonly string[]) {
    const completer = (line: string) => [
      !this.#isPasting && line.startsWith("/")
        ? completions.filter((word) => word.startsWith(line))
        : [],
      line,
    ];
    const input = this.#keys;
    this.#lines = createInterface({
      input,
      output: process.stdout,
      terminal: true,
      prompt,
      completer,
    });
    this.#lines.on("line", (line) => this.#take(line));
    this.#lines.on("SIGINT", () => this.#clearOrLeave());
    this.#lines.on("SIGCONT", () => this.#lines.resume());
    this.#lines.on("close", () => {
      this.#isClosed = true;
      process.stdin.destroy();
      this.#wake?.();
    });
    input.prependListener("keypress", (_: unknown, { name }: Key) => {
      if (name === "paste-start" || name === "paste-end") this.#isPasting = name === "paste-start";
    });
    process.stdin
      .on("data", (keys: Buffer) => this.#receive(keys))
      .on("end", () => this.close())
      .resume();
  }

  /** The next prompt, or `undefined` once the person has left. */
  async next(): Promise<string | undefined> {
    if (this.#entered.length === 0 && !this.#isClosed) {
      this.showHeld();
      this.#lines.prompt(true);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        this.#passOnKeys();
      });
      this.#wake = undefined;
    }
    return this.#entered.shift();
  }

  /** Runs `show`, which prints, when it cannot land in an answer or in what is being typed. */
  betweenPrompts(show: () => void): void {
    this.#held.push(show);
    if (!this.#wake || this.#lines.line !== "" || this.#pasted !== "") return;
    process.stdout.write(CLEAR_LINE);
    this.showHeld();
    this.#lines.prompt(true);
  }

  /** Has the next prompt start with `text`, as if it had been pasted. */
  suggest(text: string): void {
    const pasted = `\u001b[200~${printable(text).replaceAll("\n", "\r")}\u001b[201~`;
    this.#typedAhead = Buffer.concat([Buffer.from(pasted), this.#typedAhead]);
  }

  /** What was typed before stays for the next prompt. */
  async lend(onKeys: (keys: Buffer) => void): Promise<() => void> {
    await keysSettle();
    this.#borrower = onKeys;
    return () => (this.#borrower = undefined);
  }

  async withTerminal<T>(work: () => Promise<T>): Promise<T> {
    process.stdin.removeAllListeners("data").pause();
    setRawMode(false);
    try {
      return await work();
    } finally {
      setRawMode(true);
      process.stdin.on("data", (keys: Buffer) => this.#receive(keys)).resume();
    }
  }

  showHeld(): void {
    for (const show of this.#held.splice(0)) show();
  }

  /** Drops whatever was typed ahead. */
  close(): void {
    this.#entered.length = 0;
    this.#lines.close();
  }

  #receive(keys: Buffer): void {
    if (!this.#wake && keys.includes(CTRL_C)) {
      this.#typedAhead = Buffer.alloc(0);
      this.onInterrupt();
      return;
    }
    if (this.#borrower) this.#borrower(keys);
    else this.#typedAhead = Buffer.concat([this.#typedAhead, keys]);
    this.#passOnKeys();
  }

  /** A line at a time, since what follows a finished prompt belongs to the next. */
  #passOnKeys(): void {
    while (this.#wake && this.#entered.length === 0 && this.#typedAhead.length > 0) {
      const end = this.#typedAhead.indexOf(ENTER) + 1 || this.#typedAhead.length;
      const keys = this.#typedAhead.subarray(0, end);
      this.#typedAhead = this.#typedAhead.subarray(end);
      this.#keys.write(keys);
    }
  }

  #take(line: string): void {
    if (this.#isPasting) {
      this.#pasted += `${line}\n`;
      return;
    }
    this.#entered.push(this.#pasted + line);
    this.#pasted = "";
    this.#wake?.();
  }

  #clearOrLeave(): void {
    if (this.#lines.line === "" && this.#pasted === "") this.close();
    else {
      this.#pasted = "";
      this.#lines.write(null, { ctrl: true, name: "e" });
      this.#lines.write(null, { ctrl: true, name: "u" });
    }
  }
}

/** Readline calls this on starting, on leaving, and around Ctrl+Z. */
function setRawMode(isRaw: boolean): void {
  process.stdin.setRawMode(isRaw);
  process.stdout.write(isRaw ? BRACKETED_PASTE.on : BRACKETED_PASTE.off);
}
