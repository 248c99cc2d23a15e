import { printable } from "../../../base/text.ts";
import type { KeyAction } from "../../../config/key-bindings.ts";
import { characters, rowsOf, startThatFits, widthOf, type Row } from "./layout.ts";

/** Only this much on each side of the cursor is looked at, so that a huge paste slows no key. */
const NEARBY = 4000;
const UNDO_STEPS = 100;

/** The text being typed, and its cursor. It holds nothing that a terminal would act on. */
export class Draft {
  text = "";
  cursor = 0;
  #cut = "";
  #past: { text: string; cursor: number }[] = [];

  set(text: string): void {
    this.#replace(0, this.text.length, printable(text));
  }

  insert(text: string): void {
    this.#replace(this.cursor, this.cursor, printable(text));
  }

  /** Empties it for good, and gives what it held. */
  take(): string {
    const { text } = this;
    [this.text, this.cursor, this.#past] = ["", 0, []];
    return text;
  }

  /** Does `action`, if that is a move or an edit. */
  edit(action: KeyAction): void {
    const { text, cursor } = this;
    const before = text.slice(Math.max(cursor - NEARBY, 0), cursor);
    const after = text.slice(cursor, cursor + NEARBY);
    const left = cursor - (characters(before).at(-1)?.length ?? 0);
    const right = cursor + (characters(after)[0]?.length ?? 0);
    const start = this.#lineStart(cursor);
    const end = `${text}\n`.indexOf("\n", cursor);
    const word = (side: string) => /^[^\p{L}\p{N}]*[\p{L}\p{N}\p{M}]*/u.exec(side)?.[0].length ?? 0;
    const backwards = () => characters(before).reverse().join("");

    const edits: Partial<Record<KeyAction, () => unknown>> = {
      left: () => (this.cursor = left),
      right: () => (this.cursor = right),
      word_left: () => (this.cursor -= word(backwards())),
      word_right: () => (this.cursor += word(after)),
      line_start: () => (this.cursor = start),
      line_end: () => (this.cursor = end),
      newline: () => this.insert("\n"),
      delete_left: () => this.#replace(left, cursor, ""),
      delete_right: () => this.#replace(cursor, right, ""),
      cut_word_left: () =>
        this.#cutOut(cursor - (/^\s*\S*/.exec(backwards())?.[0].length ?? 0), cursor),
      cut_word_right: () => this.#cutOut(cursor, cursor + word(after)),
      cut_to_start: () => this.#cutOut(Math.min(start, left), cursor),
      cut_to_end: () => this.#cutOut(cursor, Math.max(end, right)),
      yank: () => this.insert(this.#cut),
      undo: () => Object.assign(this, this.#past.pop()),
    };
    edits[action]?.();
  }

  /** The rows around the cursor, and where it is among them. */
  layout(columns: number): { rows: Row[]; row: number; column: number } {
    const near = Math.max(this.cursor - NEARBY, 0);
    const from = Math.max(this.#lineStart(near), near - (near % NEARBY) - NEARBY);
    const rows = rowsOf(this.text.slice(from, this.cursor + NEARBY), columns);
    for (const row of rows) row.start += from;
    const row = rows.findLastIndex(({ start }) => start <= this.cursor);
    return { rows, row, column: widthOf(this.text.slice(rows[row]?.start, this.cursor)) };
  }

  /** Moves a row up or down, and says whether there was one. */
  moveRow(step: 1 | -1, columns: number): boolean {
    const { rows, row, column } = this.layout(columns);
    const target = rows[row + step];
    if (!target) return false;
    this.cursor = target.start + startThatFits(target.text, column).length;
    // The end of a wrapped row is the start of the next.
    if (this.cursor === rows[row + step + 1]?.start) this.edit("left");
    return true;
  }

  #lineStart(position: number): number {
    return this.text.slice(0, position).lastIndexOf("\n") + 1;
  }

  #cutOut(from: number, to: number): void {
    if (from < to) this.#cut = this.text.slice(from, to);
    this.#replace(from, to, "");
  }

  #replace(from: number, to: number, text: string): void {
    if (from === to && text === "") return;
    this.#past = [...this.#past.slice(-UNDO_STEPS), { text: this.text, cursor: this.cursor }];
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.cursor = from + text.length;
  }
}
