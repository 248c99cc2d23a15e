import { control, isDumbTerminal } from "./dumb-terminal.ts";
import { widthOf } from "./input/layout.ts";

/** Lines that each fit the terminal's width, fewer than its height, and the cursor's place in them. */
export interface Frame {
  lines: string[];
  row: number;
  column: number;
}

export interface Size {
  columns: number;
  rows: number;
}

const CSI = "\u001b[";
const FRAME_MS = 16;

/**
 * Keeps a frame at the foot of the terminal's normal scrollback. Whatever is printed goes above it
 * and is never touched again.
 */
export class Screen {
  readonly #compose: (size: Size) => Frame;
  #drawn: Frame | undefined;
  #isShown = false;
  /** The start of a line, which the frame would overwrite if it went out now. */
  #unfinished = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(compose: (size: Size) => Frame) {
    this.#compose = compose;
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  show(): void {
    if (!this.#isShown) process.stdout.on("resize", this.draw);
    this.#isShown = true;
    this.refresh();
  }

  hide(): void {
    process.stdout.off("resize", this.draw);
    process.stdout.write(this.#erasure() + (this.#unfinished && `${this.#unfinished}\n`));
    this.#unfinished = "";
    this.#isShown = false;
  }

  print(stream: NodeJS.WriteStream, text: string): void {
    if (!this.#isShown || !stream.isTTY) {
      stream.write(text);
      return;
    }
    const all = this.#unfinished + text;
    const end = all.lastIndexOf("\n") + 1;
    this.#unfinished = all.slice(end);
    if (end > 0) stream.write(this.#erasure() + all.slice(0, end));
    this.refresh();
  }

  clear(): void {
    process.stdout.write(this.#erasure());
    control(`${CSI}H${CSI}2J`);
  }

  /** Draws soon, and once for a burst of changes. */
  refresh(): void {
    this.#timer ??= setTimeout(this.draw, FRAME_MS).unref();
  }

  readonly draw = (): void => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#isShown) return;
    const frame = this.#compose(this.size);
    if (isDumbTerminal()) {
      this.#drawInputRow(frame);
      return;
    }
    const { lines, row, column } = frame;
    const toCursor = `${move(lines.length - 1 - row, "A")}\r${move(column, "C")}`;
    process.stdout.write(`${CSI}?25l${this.#erasure()}${lines.join("\n")}${toCursor}${CSI}?25h`);
    this.#drawn = frame;
  };

  /** A terminal whose cursor cannot go up shows only the row that is being typed in. */
  #drawInputRow({ lines, row, column }: Frame): void {
    const line = lines[row] ?? "";
    if (line === this.#drawn?.lines[0] && column === this.#drawn.column) return;
    const toCursor = "\b".repeat(Math.max(widthOf(line) - column, 0));
    process.stdout.write(this.#erasure() + line + toCursor);
    this.#drawn = { lines: [line], row: 0, column };
  }

  #erasure(): string {
    if (!this.#drawn) return "";
    const { lines, row, column } = this.#drawn;
    this.#drawn = undefined;
    if (isDumbTerminal()) return `\r${" ".repeat(widthOf(lines.join("")))}\r`;
    // A terminal that has been narrowed has wrapped what was drawn.
    const { columns } = this.size;
    const above = lines
      .slice(0, row)
      .reduce((sum, line) => sum + (Math.ceil(widthOf(line) / columns) || 1), 0);
    // Erasing from the very top left makes some terminals copy the screen into their scrollback.
    return `\r${move(above + Math.floor(column / columns), "A")}${CSI}K${CSI}C${CSI}J\r`;
  }
}

function move(cells: number, direction: "A" | "C"): string {
  return cells > 0 ? `${CSI}${cells}${direction}` : "";
}
