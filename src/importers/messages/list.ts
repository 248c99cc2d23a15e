/** One list of messages as a conversation. It has no id, so its beginning stands in for one. */

import { quote } from "../../base/text.ts";
import { isObject, settlementAfter, type Json, type JsonObject } from "../../sessions/events.ts";
import { Deferred } from "../deferred.ts";
import { digestOf, parseTime, textIn, withRest } from "../fields.ts";
import type { Conversation, Filler, Item, SourceRecord } from "../importer.ts";
import { rereadRecord, type Location } from "../jsonl.ts";
import { isFromModel, type Kind } from "../openai/items.ts";
import type { SourceFile } from "../source-file.ts";
import { fillerOf } from "../storing/conversation.ts";
import { derivedId } from "../../sessions/names.ts";
import { itemsOf, kindOfEntry } from "./entries.ts";

export const FORMAT = "messages";

export type Entries = Iterable<[JsonObject, Location]>;

/** `members` are the fields of the object around the list. One with nothing said gives nothing. */
export function readList(file: SourceFile, entries: Entries, members: JsonObject = {}) {
  const { system, ...rest } = members;
  const title = textIn(members.title);
  const list = new List(file, members.id ?? title ?? null);
  if (Object.keys(rest).length > 0) list.addNote(rest);
  if (system !== undefined && system !== null) {
    const entry = { role: "system", content: system };
    list.add(entry, { line: 1, kept: entry });
  }
  for (const [entry, location] of entries) list.add(entry, location);
  return list.finish(title);
}

class List {
  readonly #file: SourceFile;
  /** Covers every entry so far, so that the same words after another history are another record. */
  #digest: string;
  #last: SourceRecord | undefined;
  #lastSpoken: { origin: string; location: Location } | undefined;
  #reasoning: Location[] = [];
  /** The digest as of the first prompt, and as of the first answer after that. */
  #atPrompt: string | undefined;
  #atAnswer: string | undefined;

  /** Lists that differ in `name` are never the same conversation. */
  constructor(file: SourceFile, name: Json) {
    this.#file = file;
    this.#digest = digestOf(name);
  }

  /** Keeps fields that may change while the conversation stays the same. */
  addNote(fields: JsonObject): void {
    const read = () => withRest([], fields);
    this.#last = { origin: digestOf(fields), parent: this.#last, time: undefined, read };
  }

  add(entry: JsonObject, location: Location): void {
    const kind = kindOfEntry(entry);
    if (kind === "other" && typeof entry.role === "string" && "content" in entry) {
      const problem = `The role ${quote(entry.role)} is unknown, so this message is kept but not shown.`;
      this.#file.warn(location.line, problem);
    }
    if (kind !== "reasoning" && !isFromModel(kind)) this.#endReasoning();
    this.#digest = digestOf([this.#digest, identityOf(entry)]);
    if (kind === "reasoning") this.#reasoning.push(location);
    else this.#addRecord(kind, timeOf(entry), location);
  }

  finish(title: string | undefined): Filler | undefined {
    this.#endReasoning();
    if (!this.#last || !this.#lastSpoken) return undefined;
    const list = { startedAt: undefined, cwd: undefined, title, forksAreStrangers: true };
    const leaves = [this.#last];
    const unanswered = this.#atPrompt ?? this.#lastSpoken.origin;
    const own = this.#atAnswer ?? unanswered;
    return {
      isCopy: false,
      fill: (unit, dryRun) => {
        const isStored = (id: string) => unit.batch.headsOf(derivedId(FORMAT, id)).head;
        // A list that was imported before its first answer keeps the id that it got then.
        const nativeId = !isStored(own) && isStored(unanswered) ? unanswered : own;
        const conversation: Conversation = { ...list, nativeId, leaves };
        return fillerOf(FORMAT, conversation, this.#file.modifiedAt).fill(unit, dryRun);
      },
    };
  }

  #addRecord(kind: Kind, time: number | undefined, location: Location): void {
    const origin = this.#digest;
    const reasoning = this.#reasoning.length > 0 ? this.#reasoning.splice(0) : undefined;
    this.#last = new Deferred(
      { origin, parent: this.#last, time },
      this.#read,
      location,
      reasoning,
    );
    if (kind === "user" || kind === "result" || isFromModel(kind))
      this.#lastSpoken = { origin, location };
    if (kind === "user") this.#atPrompt ??= this.#digest;
    else if (this.#atPrompt && isFromModel(kind)) this.#atAnswer ??= this.#digest;
  }

  /** Reasoning that led to no answer is a record of its own. */
  #endReasoning(): void {
    const location = this.#reasoning.pop();
    if (location) this.#addRecord("reasoning", undefined, location);
  }

  readonly #read = (location: Location, reasoning: Location[] = []): Item[] => {
    const reread = (place: Location) => rereadRecord(this.#file, place);
    const items = itemsOf(reread(location), reasoning.map(reread));
    return location === this.#lastSpoken?.location ? items.map(asLastWord) : items;
  };
}

/** A list that ends with a whole answer awaits nothing more of that turn. */
function asLastWord(item: Item): Item {
  const isAnswer = item.type === "message" && settlementAfter(item.message) === "completed";
  return isAnswer ? { ...item, final: true } : item;
}

/** Anthropic's clients move `cache_control` to the latest messages with every request. */
function identityOf(entry: JsonObject): unknown {
  if (!Array.isArray(entry.content)) return entry;
  const plain = (part: Json) => (isObject(part) ? { ...part, cache_control: undefined } : part);
  return { ...entry, content: entry.content.map(plain) };
}

/** A number could be in any unit, so only a time in words counts. */
function timeOf({ timestamp, created_at, createdAt }: JsonObject): number | undefined {
  return parseTime(textIn(timestamp ?? created_at ?? createdAt));
}
