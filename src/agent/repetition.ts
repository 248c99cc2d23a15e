/** Keeps memory from feeding on itself: what a model was told from it is not learned again. */

import { termsOf } from "../indexes/terms.ts";
import type { Memory } from "../memory/memory.ts";
import type { Note } from "../memory/note.ts";
import { wording } from "../memory/review/proposal.ts";

const NEAREST_NOTES = 8;
/** A text echoes a note that has this share of its terms, unless the user said enough of them. */
const ECHO_SHARE = 0.75;
const USER_SHARE = 0.5;
/** Models add these in retelling a note. */
const FILLER = "user always remember note";

/** Why `content` adds nothing, if it does not. `recalled` may include notes that are gone now. */
export async function repetitionIn(
  memory: Memory,
  content: string,
  { recalled, userSaid }: { recalled: readonly Note[]; userSaid: string },
): Promise<string | undefined> {
  const { items: nearest } = await memory.search(content, { limit: NEAREST_NOTES });
  const twin = nearest.find((note) => wording(note.content) === wording(content));
  if (twin) return `Memory already says so, in ${twin.id}.`;
  if (shareFoundIn(userSaid, content) >= USER_SHARE) return undefined;
  const echoed = [...nearest, ...recalled].find(
    (note) => shareFoundIn(note.content, content) >= ECHO_SHARE,
  );
  return echoed && `It repeats ${echoed.id}, and not anything that the user said.`;
}

/** The share of the terms of `text` that `source` has too. */
export function shareFoundIn(source: string, text: string): number {
  const [known, filler] = [new Set(termsOf(source)), termsOf(FILLER)];
  const terms = [...new Set(termsOf(text))].filter((term) => !filler.includes(term));
  return terms.filter((term) => known.has(term)).length / (terms.length || 1);
}
