import { control } from "./dumb-terminal.ts";

const BRACKETED_PASTE = { on: "\u001b[?2004h", off: "\u001b[?2004l" };
const SHOW_CURSOR = "\u001b[?25h";
const [LF, CR] = [0x0a, 0x0d];
const RESET_STYLE = "\u001b[0m";
/** These end the process with no `exit` event. The prompt itself handles those that ask it to stop. */
const FATAL_SIGNALS = ["SIGQUIT", "SIGUSR2", "SIGALRM", "SIGXCPU", "SIGABRT"] as const;

interface Reader {
  onBytes: (bytes: Buffer) => void;
  /** The terminal is gone. */
  onEnd: () => void;
  /** The terminal is about to be someone else's. */
  onRelease: () => void;
  onTake: () => void;
}

/** Holds the terminal in raw mode, and puts it right however the process ends or stops. */
export class TerminalModes {
  readonly #reader: Reader;
  #isTaken = false;
  #isClosed = false;
  #isReadingBacklog = false;

  constructor(reader: Reader) {
    this.#reader = reader;
    process.stdin.on("end", reader.onEnd).on("error", reader.onEnd);
    process.on("exit", this.close);
    for (const signal of FATAL_SIGNALS) process.on(signal, this.#die);
  }

  take(): void {
    if (this.#isTaken || this.#isClosed) return;
    this.#isTaken = this.#isReadingBacklog = true;
    // Input is looked at between one immediate and the next.
    setImmediate(() => setImmediate(() => (this.#isReadingBacklog = false)));
    process.stdin.setRawMode(true).on("data", this.#onData).resume();
    control(BRACKETED_PASTE.on);
    process.on("SIGTSTP", this.#onStop).on("SIGCONT", this.#onContinue);
    this.#reader.onTake();
  }

  /** Before each prompt, since a program that a tool ran may have written to the terminal. */
  renew(): void {
    if (this.#isTaken) control(RESET_STYLE + BRACKETED_PASTE.on);
  }

  /** It also undoes what a menu that is still open has set. */
  release(): void {
    this.#isTaken = false;
    this.#reader.onRelease();
    process.off("SIGTSTP", this.#onStop).off("SIGCONT", this.#onContinue);
    control(BRACKETED_PASTE.off + SHOW_CURSOR);
    process.stdin.off("data", this.#onData).pause().setRawMode(false);
  }

  /** Stops `target`, by default the whole job as Ctrl+Z does, and returns once it is continued. */
  suspend(target = 0): void {
    if (process.platform === "win32") return;
    this.release();
    process.kill(target, "SIGTSTP");
    this.take();
  }

  readonly close = (): void => {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.release();
    process.off("exit", this.close);
    for (const signal of FATAL_SIGNALS) process.off(signal, this.#die);
  };

  /** Until it was taken, the terminal turned each Enter into the line feed that Ctrl+J sends. */
  readonly #onData = (bytes: Buffer): void => {
    if (this.#isReadingBacklog) bytes = Buffer.from(bytes.map((byte) => (byte === LF ? CR : byte)));
    this.#reader.onBytes(bytes);
  };

  readonly #die = (signal: NodeJS.Signals): void => {
    this.close();
    process.kill(process.pid, signal);
  };

  readonly #onStop = (): void => this.suspend(process.pid);

  /** After a SIGSTOP, which cannot be caught, the shell has set its own modes. */
  readonly #onContinue = (): void => {
    process.stdin.setRawMode(false).setRawMode(true);
    control(BRACKETED_PASTE.on);
  };
}
