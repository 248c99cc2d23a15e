import * as v from "valibot";

/** For each action of the prompt, the key or keys that take the place of its usual ones. */
export const KEY_BINDINGS = v.record(v.string(), v.union([v.string(), v.array(v.string())]));
export const KEY_BINDINGS_EXPECTED = 'a table such as { newline = ["ctrl+j", "alt+enter"] }';
