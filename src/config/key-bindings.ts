import * as v from "valibot";

/** The actions of the prompt, with their usual keys. Ctrl+C and Ctrl+Z cannot be bound. */
const USUAL_KEYS = {
  submit: ["enter"],
  newline: ["ctrl+j", "alt+enter", "shift+enter"],
  interrupt: ["escape"],
  leave: ["ctrl+d"],
  complete: ["tab"],
  up: ["up", "ctrl+p"],
  down: ["down", "ctrl+n"],
  search_history: ["ctrl+r"],
  left: ["left", "ctrl+b"],
  right: ["right", "ctrl+f"],
  word_left: ["alt+b", "ctrl+left", "alt+left"],
  word_right: ["alt+f", "ctrl+right", "alt+right"],
  line_start: ["home", "ctrl+a"],
  line_end: ["end", "ctrl+e"],
  delete_left: ["backspace"],
  delete_right: ["delete"],
  cut_word_left: ["ctrl+w", "alt+backspace"],
  cut_word_right: ["alt+d"],
  cut_to_start: ["ctrl+u"],
  cut_to_end: ["ctrl+k"],
  yank: ["ctrl+y"],
  undo: ["ctrl+_"],
  clear_screen: ["ctrl+l"],
};

export type KeyAction = keyof typeof USUAL_KEYS;
type Bindings = Partial<Record<KeyAction, string | string[]>>;

const ACTIONS = Object.keys(USUAL_KEYS) as KeyAction[];
const NAMED = "enter|tab|escape|backspace|delete|up|down|left|right|home|end|pageup|pagedown";
/** Terminals send Ctrl+H, Ctrl+I and Ctrl+M as Backspace, Tab and Enter. */
const KEY = new RegExp(
  `^(?:(?:ctrl\\+)?(?:alt\\+)?(?:shift\\+)?(?:${NAMED})|ctrl\\+(?![chimz])[a-z_]|alt\\+[a-z\\d])$`,
);

const key = v.pipe(v.string(), v.regex(KEY));

/** For each action of the prompt, the key or keys that take the place of its usual ones. */
export const KEY_BINDINGS = v.pipe(
  v.record(v.picklist(ACTIONS), v.union([key, v.array(key)])),
  v.check((bindings) => {
    const keys = Object.values(bindings).flat();
    return new Set(keys).size === keys.length && [...keymap(bindings).values()].includes("submit");
  }),
);

export const KEY_BINDINGS_EXPECTED =
  'a table such as { newline = ["ctrl+j", "alt+enter"] } that uses no key twice, leaves one for ' +
  `submit, and binds none of ctrl+c, h, i, m and z. The actions are ${ACTIONS.join(", ")}`;

/** What each key does. A key that `bindings` names loses its usual action. */
export function keymap(bindings: Bindings): Map<string, KeyAction> {
  const pairs = (table: Bindings, actions: KeyAction[]) =>
    actions.flatMap((action) =>
      [table[action] ?? []].flat().map((name) => [name, action] as const),
    );
  const untouched = ACTIONS.filter((action) => !bindings[action]);
  return new Map([...pairs(USUAL_KEYS, untouched), ...pairs(bindings, ACTIONS)]);
}
