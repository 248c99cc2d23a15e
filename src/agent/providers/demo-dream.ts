/** The demo dreams by plain rules, from nothing but what the user said. */

import { plural } from "../../base/text.ts";
import type { NoteType } from "../../memory/note.ts";
import type { ModelOutput } from "../model.ts";

/** How a sentence starts, and the type of note that it makes. */
const RULES: [RegExp, NoteType][] = [
  [/^i prefer\b/i, "user"],
  [/^(always|never)\s(?!mind\b)/i, "feedback"],
];
const COURTESY = /^((and|also|oh|ok|okay|please|from now on)[,:]?\s+)+/i;
const REMEMBER = /^remember(\s+(that|this|to))?[,:]?\s+/i;

export function* dreamOf(turns: string): Generator<ModelOutput> {
  const prompts = [...turns.matchAll(/^<turn number="(\d+)".*\n<user>([^]*?)<\/user>/gm)];
  let found = 0;
  for (const [, turn, prompt = ""] of prompts) {
    for (const note of sentencesOf(prompt).flatMap(noteIn)) {
      const input = { action: "remember", ...note, turn: Number(turn) };
      yield { type: "tool_call", id: `call_${++found}`, name: "dream_suggest", input };
    }
  }
  const text = `[demo] I read ${plural(prompts.length, "turn")}, and found ${plural(found, "thing")} to remember.`;
  yield { type: "text", text };
}

/** Code and quotations are not the user's own words, and a question states nothing. */
function sentencesOf(prompt: string): string[] {
  return prompt
    .replace(/^\s*```[^]*?(^\s*```|$(?![^]))|^\s*>.*/gm, "")
    .split(/\n|(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.)\s+/)
    .map((sentence) =>
      sentence
        .replace(/^\s*([-*]\s+)?/, "")
        .replace(COURTESY, "")
        .trim(),
    )
    .filter((sentence) => !sentence.endsWith("?"));
}

function noteIn(sentence: string): { type: NoteType; content: string }[] {
  const content = sentence.replace(REMEMBER, "");
  const ruled = RULES.find(([start]) => start.test(content))?.[1];
  const type = ruled ?? (content === sentence ? undefined : "project");
  return type && /\p{L}/u.test(content) ? [{ type, content }] : [];
}
