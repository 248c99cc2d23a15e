/* eslint-disable no-control-regex */

/** A key by its name in key bindings, or else "text" or "paste". `sequence` is what was sent. */
export interface Key {
  name: string;
  sequence: string;
}

const [PASTE_START, PASTE_END] = ["\u001b[200~", "\u001b[201~"];
/** How long a lone Esc waits for the rest of a sequence. */
const ESCAPE_MS = 40;
const UNFINISHED = /^\x1b(?:\[[0-?]*|O)?$/;
const TOKEN = /^(?:\x1b(?:\[[0-?]*[ -/]*[@-~]|O[A-Z]|[^\x1b\x03])?|[^\x00-\x1f\x7f]+|[^])/u;

const CHARACTERS: Record<string, string> = {
  "\r": "enter",
  "\t": "tab",
  "\x1b": "escape",
  "\x7f": "backspace",
  "\b": "backspace",
  "\x1f": "ctrl+_",
};
const SEQUENCES: Record<string, string> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  F: "end",
  H: "home",
  Z: "shift+tab",
  1: "home",
  3: "delete",
  4: "end",
  5: "pageup",
  6: "pagedown",
  7: "home",
  8: "end",
};

/** Turns what a terminal sends, however it is split, into keys. A paste is one key. */
export class KeyDecoder {
  readonly #onKey: (key: Key) => void;
  readonly #text = new TextDecoder();
  #rest = "";
  #pasted: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(onKey: (key: Key) => void) {
    this.#onKey = onKey;
  }

  write(bytes: Buffer): void {
    clearTimeout(this.#timer);
    this.#rest += this.#text.decode(bytes, { stream: true });
    this.#decode(false);
  }

  #decode(isOverdue: boolean): void {
    while (this.#rest !== "") {
      if (this.#pasted !== undefined) {
        const end = this.#rest.indexOf(PASTE_END);
        // The last few characters may be the start of the paste's end.
        this.#pasted += this.#take(
          end < 0 ? Math.max(this.#rest.length - PASTE_END.length, 0) : end,
        );
        if (end < 0) return;
        this.#take(PASTE_END.length);
        const sequence = this.#pasted;
        this.#pasted = undefined;
        this.#onKey({ name: "paste", sequence });
      } else if (!isOverdue && UNFINISHED.test(this.#rest)) {
        this.#timer = setTimeout(() => this.#decode(true), ESCAPE_MS).unref();
        return;
      } else {
        const sequence = this.#take(TOKEN.exec(this.#rest)?.[0].length ?? 1);
        if (sequence === PASTE_START) this.#pasted = "";
        else this.#onKey({ name: nameOf(sequence), sequence });
      }
    }
  }

  #take(length: number): string {
    const taken = this.#rest.slice(0, length);
    this.#rest = this.#rest.slice(length);
    return taken;
  }
}

function nameOf(sequence: string): string {
  const code = sequence.charCodeAt(0);
  if (code >= 0x20 && code !== 0x7f) return "text";
  if (sequence.length === 1) return CHARACTERS[sequence] ?? `ctrl+${letter(code + 0x60)}`;
  const [, numbers = "", final] = /^\x1b[[O]([\d;]*)(.)$/.exec(sequence) ?? [];
  if (final === undefined) return `alt+${CHARACTERS[sequence.slice(1)] ?? sequence.slice(1)}`;

  const [first = 1, modifiers = 1, other] = numbers.split(";").filter(Boolean).map(Number);
  // Kitty's protocol and xterm's modifyOtherKeys name a key by its character.
  const character = final === "u" ? first : first === 27 ? other : undefined;
  const name =
    character === undefined
      ? SEQUENCES[final === "~" ? first : final]
      : (CHARACTERS[letter(character)] ?? letter(character));
  const held = (bit: number, prefix: string) => ((modifiers - 1) & bit ? prefix : "");
  return held(4, "ctrl+") + held(2, "alt+") + held(1, "shift+") + (name ?? "unknown");
}

function letter(code: number): string {
  return String.fromCharCode(code);
}
