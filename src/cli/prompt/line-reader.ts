import { createInterface, type Interface, type Key } from "node:readline";

const BRACKETED_PASTE_ON = "\u001b[?2004h";
const BRACKETED_PASTE_OFF = "\u001b[?2004l";

/** Reads prompts from the terminal. Pasted lines are one prompt, which Enter sends. */
export class LineReader {
  /** What Ctrl+C does while something runs. Otherwise it clears the line, or leaves. */
  onInterrupt: (() => void) | undefined;
  readonly #lines: Interface;
  /** What was entered and not yet asked for, such as during an answer. */
  readonly #entered: string[] = [];
  #pasted = "";
  #isPasting = false;
  #isClosed = false;
  #wake = () => {};

  constructor(prompt: string, completions: readonly string[]) {
    const completer = (line: string) => [
      this.#isPasting || !line.startsWith("/")
        ? []
        : completions.filter((word) => word.startsWith(line)),
      line,
    ];
    this.#lines = createInterface({
      input: process.stdin,
      output: process.stdout,
      prompt,
      completer,
    });
    this.#lines.on("line", (line) => this.#take(line));
    this.#lines.on("SIGINT", () => this.#interrupt());
    this.#lines.on("close", () => {
      this.#isClosed = true;
      process.stdout.write(BRACKETED_PASTE_OFF);
      this.#wake();
    });
    process.stdin.prependListener("keypress", (_: unknown, { name }: Key) => {
      if (name === "paste-start" || name === "paste-end") this.#isPasting = name === "paste-start";
    });
    process.stdout.write(BRACKETED_PASTE_ON);
  }

  /** The next prompt, or `undefined` once the person has left. */
  async next(): Promise<string | undefined> {
    if (this.#entered.length === 0 && !this.#isClosed) {
      this.#lines.prompt(true);
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return this.#entered.shift();
  }

  /** Drops whatever was typed ahead. */
  close(): void {
    this.#entered.length = 0;
    this.#lines.close();
  }

  #take(line: string): void {
    if (this.#isPasting) {
      this.#pasted += `${line}\n`;
      return;
    }
    this.#entered.push(this.#pasted + line);
    this.#pasted = "";
    this.#wake();
  }

  #interrupt(): void {
    const isEmpty = this.#lines.line === "" && this.#pasted === "";
    this.#entered.length = 0;
    this.#pasted = "";
    if (this.onInterrupt) this.onInterrupt();
    else if (isEmpty) this.close();
    else {
      this.#lines.write(null, { ctrl: true, name: "e" });
      this.#lines.write(null, { ctrl: true, name: "u" });
    }
  }
}
