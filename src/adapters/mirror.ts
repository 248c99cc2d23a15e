/** Keeps an ordinary session in step with a framework's list of messages. */

import { itemsOf } from "../importers/openai/items.ts";
import type { JsonObject } from "../sessions/events.ts";
import { isStorable } from "../sessions/validation.ts";
import { holdsMark, readTip, type EventMark } from "../sessions/log/branch.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import type { RefReader } from "../store/draft.ts";
import type { Saying, SessionWriter } from "./session-writer.ts";

/** A framework's messages as they stand. Each has a key that no other in the list has. */
export interface Conversation {
  keys: readonly string[];
  sayingsAt(position: number): Saying[];
  /** Whether messages that replace all earlier ones are a summary of those, not a change of mind. */
  maySummarise?: boolean | undefined;
}

/** A message's key, and the first seq of the commit that shows it. */
type Shown = [key: string, seq: number];

/** The session shows the first `keep` messages that it did, and then `added`. */
export interface MirrorChange {
  session: string;
  keep: number;
  added: Shown[];
  /** The last event that this wrote. */
  end?: EventMark | undefined;
}

/**
 * Which messages the session shows. New ones at the end are added, and those that were taken off
 * the end are rewound. Changes further back leave it as it was said, or trimming a long list at each
 * step would record that list again each time.
 */
export class Mirror {
  session: string | undefined;
  readonly #shown: Shown[] = [];
  readonly #positions = new Map<string, number>();
  #end: EventMark | undefined;

  apply({ session, keep, added, end }: MirrorChange): void {
    this.session = session;
    this.#end = end;
    for (const [key] of this.#shown.splice(keep)) this.#positions.delete(key);
    for (const shown of added) this.#positions.set(shown[0], this.#shown.push(shown) - 1);
  }

  /** Its session, unless that is gone, or a sync has given its id to another machine's line. */
  sessionIn(reader: RefReader): string | undefined {
    const head = this.session && reader.ref(SESSION_REFS + this.session);
    if (!head) return undefined;
    const tip = readTip(reader, head);
    const { parted = Infinity, progress } = tip.state;
    const end = this.#end;
    const isInDoubt = end && end[0] > parted && end[0] < progress.next_seq;
    return isInDoubt && !holdsMark(reader, tip, end) ? undefined : this.session;
  }

  get length(): number {
    return this.#shown.length;
  }

  isBehind({ keys }: Conversation): boolean {
    return keys.at(-1) !== this.#shown.at(-1)?.[0];
  }

  catchUp(writer: SessionWriter, conversation: Conversation): Omit<MirrorChange, "session"> {
    const { keys } = conversation;
    const positionOf = (key: string) => this.#positions.get(key) ?? Infinity;
    const lastShared = keys.findLast((key) => this.#positions.has(key));
    let keep = 0;
    if (lastShared !== undefined) keep = positionOf(lastShared) + 1;
    else if (conversation.maySummarise && keys.length > 0) keep = this.#shown.length;
    // A turn that is pending on another machine has not come with the thread, and is said again.
    const isAbsent = (shown: Shown | undefined) => shown && shown[1] >= writer.nextSeq;
    while (isAbsent(this.#shown[keep - 1])) keep--;
    const [, droppedFrom] = this.#shown[keep] ?? [];
    if (droppedFrom !== undefined && !isAbsent(this.#shown[keep])) {
      // Only whole turns can be rewound, so what stays of this one is said again.
      while (this.#shown[keep - 1]?.[1] === droppedFrom) keep--;
      writer.rewindTo(droppedFrom);
    }
    const first = keys.findLastIndex((key) => positionOf(key) < keep) + 1;
    const added = keys
      .slice(first)
      .map((key, offset): Shown => [key, writer.add(conversation.sayingsAt(first + offset))]);
    writer.finish();
    return { keep, added, end: writer.end };
  }
}

/** What an item or message in one of OpenAI's shapes says. The rest of it is only in its thread. */
export function sayingsOf(item: JsonObject): Saying[] {
  return itemsOf(item).flatMap((entry): Saying[] => {
    if (entry.type === "injected")
      return [{ type: "injected", kind: entry.kind, content: entry.content }];
    if (entry.type !== "message") return [];
    const content = entry.message.content.map((block) =>
      block.type === "tool_call" && !isStorable(block.input) ? { ...block, input: {} } : block,
    );
    return [{ type: "message", ...entry.message, content }];
  });
}
