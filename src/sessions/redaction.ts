/** Which parts of events and blocks are redacted: all but ids, places, images and signed reasoning. */

import { mapped, type Redactor } from "../secrets/redactor.ts";
import type { Block, EventBody } from "./events.ts";

/** Sessions, turns and folders are found by these, so they must stay as they are. */
const EXACT = new Set(["type", "at", "id", "turn_id", "origin", "checkpoint", "place", "session"]);
/**
 * What imports keep as a signature though it does not cover the text: OpenAI's encrypted copy, of
 * which the text is a summary, pi's JSON around that, and pi's name for a field.
 */
const SIGNS_NOTHING = /^(?:gAAAA|\{|reasoning(?:_\w+)?$)/;

export function redactEvent<E extends EventBody>(redactor: Redactor, event: E): E {
  return redactFields(event, (value, name) =>
    name === "content" ? redactBlocks(redactor, value as Block[]) : redactor.data(value),
  );
}

export function redactBlocks<B extends Block>(redactor: Redactor, blocks: B[]): B[] {
  return mapped(blocks, (block) => {
    const given: Block = block;
    // A provider refuses reasoning that no longer matches its signature.
    const signature = given.type === "reasoning" && given.signature;
    const isExact = given.type === "image" || (signature && !SIGNS_NOTHING.test(signature));
    return isExact ? block : redactFields(block, (value) => redactor.data(value));
  });
}

function redactFields<T extends object>(
  whole: T,
  redact: (value: unknown, name: string) => unknown,
): T {
  let result = whole;
  for (const name in whole) {
    if (EXACT.has(name)) continue;
    const shown = redact(whole[name], name);
    if (shown !== whole[name]) result = { ...result, [name]: shown };
  }
  return result;
}
