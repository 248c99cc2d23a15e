import { keymap, type KeyAction } from "../../config/key-bindings.ts";
import type { Config } from "../../config/keys.ts";
import type { Editor } from "./input/editor.ts";
import type { Key } from "./input/keys.ts";
import { Queue } from "./input/queue.ts";

/** How long a key waits to be pressed a second time. */
const SECOND_PRESS_MS = 1500;

interface Surroundings {
  bindings: () => Config["keys"];
  columns: () => number;
  clearScreen: () => void;
  refresh: () => void;
}

/** What each key means, at the prompt and during a turn. */
export class Controls {
  readonly editor: Editor;
  readonly queue = new Queue();
  /** Set while work is under way. */
  stopWork: (() => void) | undefined;
  /** The person has asked to leave, once what they entered is done. */
  isLeaving = false;
  readonly #around: Surroundings;
  #armed: { action: "cancel" | "interrupt"; timer: NodeJS.Timeout } | undefined;

  constructor(editor: Editor, around: Surroundings) {
    this.editor = editor;
    this.#around = around;
  }

  /** The keys that matter now. */
  get hint(): string {
    const isEmpty = this.editor.draft.text === "";
    const say = (action: KeyAction, what: string) => {
      const name = [...this.#keymap].find(([, bound]) => bound === action)?.[0];
      const key = name?.replace("escape", "esc").replace(/\b\w/g, (first) => first.toUpperCase());
      return key ? [`${key} ${what}`] : [];
    };
    if (this.#armed?.action === "cancel") return "Ctrl+C again leaves";
    if (this.#armed) return say("interrupt", isEmpty ? "again rewinds" : "again clears").join();
    if (this.isLeaving) return "Leaving when this is done; Ctrl+C stays";
    const hints = this.stopWork
      ? [say("interrupt", "interrupts"), say("submit", "queues a message")]
      : [
          isEmpty ? ["/ for commands"] : [],
          say("newline", "for a new line"),
          isEmpty ? say("leave", "leaves") : [],
        ];
    return hints.flat().join(" · ");
  }

  actionOf({ name }: Key): KeyAction | "cancel" | undefined {
    return name === "ctrl+c" ? "cancel" : this.#keymap.get(name);
  }

  press(key: Key): void {
    const { editor, queue } = this;
    const action = this.actionOf(key);
    const isSecond = action !== undefined && this.#armed?.action === action;
    const isEmpty = editor.draft.text === "";
    this.#disarm();

    if (action === undefined) {
      if (key.name === "text" || key.name === "paste") editor.draft.insert(key.sequence);
    } else if (action === "cancel" || action === "interrupt") {
      if (this.stopWork) {
        this.handBack();
        this.stopWork();
      } else if (!isEmpty && (isSecond || action === "cancel")) editor.clear();
      else if (!isSecond) this.#arm(action);
      else if (action === "cancel") this.isLeaving = true;
      else queue.entries.push("/rewind");
    } else if (action === "submit") {
      const text = editor.submit();
      if (text !== undefined) queue.entries.push(text);
    } else if (action === "leave") {
      if (isEmpty) this.isLeaving = true;
      else editor.draft.edit("delete_right");
    } else if (action === "clear_screen") this.#around.clearScreen();
    else if (action === "up" && isEmpty && queue.entries.length > 0) this.handBack();
    else editor.act(action, this.#around.columns());
  }

  /** Puts what is queued back into the input, where it is neither lost nor sent. */
  handBack(): void {
    this.isLeaving = false;
    for (const text of this.queue.entries.splice(0).reverse()) this.prepend(text);
  }

  prepend(text: string): void {
    const { draft } = this.editor;
    draft.set([text, draft.text].filter(Boolean).join("\n"));
  }

  get #keymap(): Map<string, KeyAction> {
    return keymap(this.#around.bindings());
  }

  #arm(action: "cancel" | "interrupt"): void {
    const lapse = () => {
      this.#disarm();
      this.#around.refresh();
    };
    this.#armed = { action, timer: setTimeout(lapse, SECOND_PRESS_MS).unref() };
  }

  #disarm(): void {
    clearTimeout(this.#armed?.timer);
    this.#armed = undefined;
  }
}
