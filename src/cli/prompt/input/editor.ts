import type { KeyAction } from "../../../config/key-bindings.ts";
import { completionsOf } from "../../slash/registry.ts";
import { Draft } from "./draft.ts";
import type { History } from "./history.ts";

/** A draft with its history and its menu of completions. */
export class Editor {
  readonly draft = new Draft();
  readonly history: History;
  /** A choice in the menu holds only for the text that it was made for. */
  #choice = { text: "", position: -1 };

  constructor(history: History) {
    this.history = history;
  }

  /** There is none for a recalled command, so that Up goes on through the history. */
  get menu(): { line: string; summary: string }[] {
    const { text } = this.draft;
    return text.startsWith("/") && !this.history.isShowing(text) ? completionsOf(text) : [];
  }

  /** The highlighted place in the menu, or -1. */
  get chosen(): number {
    return this.#choice.text === this.draft.text ? this.#choice.position : -1;
  }

  /** Gives the text to act on, unless a backslash asks for another line. */
  submit(): string | undefined {
    const { draft } = this;
    if (draft.text[draft.cursor - 1] === "\\") {
      draft.edit("delete_left");
      draft.edit("newline");
      return undefined;
    }
    const chosen = this.menu[this.chosen]?.line;
    const typed = draft.take();
    this.#choice.position = -1;
    this.history.add(chosen ?? typed);
    return (chosen ?? typed).trim() === "" ? undefined : (chosen ?? typed);
  }

  /** What is cleared stays in the history. */
  clear(): void {
    this.history.add(this.draft.take());
  }

  act(action: KeyAction, columns: number): void {
    const { draft, history } = this;
    if (action === "complete") this.#complete();
    else if (action === "search_history") this.#recall(history.search(draft.text));
    else if (action === "up" || action === "down") {
      const step = action === "up" ? -1 : 1;
      // A recalled entry is passed in one step however tall it is, until the cursor moves into it.
      const isBrowsing = history.isShowing(draft.text) && draft.cursor === draft.text.length;
      if (this.menu.length > 1) this.#choose(step);
      else if (isBrowsing || !draft.moveRow(step, columns))
        this.#recall(action === "up" ? history.older(draft.text) : history.newer());
    } else draft.edit(action);
  }

  #recall(text: string | undefined): void {
    if (text !== undefined) this.draft.set(text);
  }

  #choose(step: number): void {
    const count = this.menu.length;
    const position = (Math.max(this.chosen + step, -1) + count) % count;
    this.#choice = { text: this.draft.text, position };
  }

  #complete(): void {
    const lines = this.menu.map(({ line }) => line);
    const whole = lines.length === 1 ? lines[0] : lines[this.chosen];
    let shared = lines[0];
    if (shared === undefined) return;
    for (const line of lines) while (!line.startsWith(shared)) shared = shared.slice(0, -1);
    if (whole !== undefined) this.draft.set(`${whole} `);
    else if (shared.length > this.draft.text.length) this.draft.set(shared);
    else this.#choose(1);
  }
}
