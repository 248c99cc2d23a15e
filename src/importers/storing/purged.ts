/**
 * Keeps an import from bringing back what was purged. No text is on record, so it is read back from
 * the source itself: it is what a record has where its stored event has the marker.
 */

import { PURGED } from "../../base/purged.ts";
import { Needle } from "../../purge/text/needle.ts";
import { scrubRecord } from "../../purge/text/values.ts";
import { isObject, type Json } from "../../sessions/events.ts";
import { findTranscript } from "../../sessions/lookup.ts";
import { META_REF } from "../../store/format.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";
import { tombstonesAt } from "../../store/tombstones.ts";
import type { Conversation, Item, SourceRecord } from "../importer.ts";

/** A shorter origin may be a mere position, which another conversation has too. */
const SHORTEST_GLOBAL_ORIGIN = 16;

type Field = [key: string, text: string];

export class Purged {
  readonly #store: Store;
  #meta: Oid | undefined;
  #gone = new Set<string>();
  #scrubbed = new Set<string>();
  /** By origin, the texts of the records that have the marker, and the sessions that hold them. */
  #marked: Map<string, { fields: Field[]; sessions: Set<string> }> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Call it before each conversation, since a purge may have run meanwhile. */
  refresh(): void {
    const meta = this.#store.ref(META_REF);
    if (meta === this.#meta) return;
    const tombstones = tombstonesAt(this.#store, meta);
    const named = (isText: boolean) =>
      new Set(tombstones.flatMap((one) => ((one.kind === "text") === isText ? one.sessions : [])));
    [this.#gone, this.#scrubbed] = [named(false), named(true)];
    [this.#meta, this.#marked] = [meta, undefined];
  }

  get hasRemoved(): boolean {
    return this.#gone.size > 0;
  }

  isGone(session: string | null | undefined): boolean {
    return this.#gone.has(session ?? "");
  }

  /** `conversation` less any purged text that it has, or itself if it has none. `id` is its session's. */
  without(conversation: Conversation, id: string): Conversation {
    if (this.#scrubbed.size === 0) return conversation;
    const marked = (this.#marked ??= this.#readMarked());
    const records = new Set(conversation.leaves);
    for (const { parent } of records) if (parent) records.add(parent);

    const [needles, replaced] = [new Map<string, Needle>(), new Map<string, string>()];
    for (const record of records) {
      const stored = marked.get(record.origin);
      if (!stored || (record.origin.length < SHORTEST_GLOBAL_ORIGIN && !stored.sessions.has(id)))
        continue;
      const kept = new Set(stored.fields.map(([, text]) => text));
      for (const [key, source] of record.read().flatMap((item) => fieldsOf(wordsOf(item)))) {
        const redacted = this.#store.redactor.data(source);
        if (kept.has(redacted)) continue;
        const [, left] =
          stored.fields.find((one) => one[0] === key && fits(one[1], redacted)) ?? [];
        if (left === undefined) continue;
        replaced.set(source, left);
        const text = textBehind(left, redacted);
        if (text !== undefined) needles.set(text, new Needle(text));
      }
    }

    const label = this.#scrubbed.has(id) ? findTranscript(this.#store, id)?.state.label : undefined;
    const isRetitled = conversation.title !== undefined && label?.includes(PURGED) === true;
    if (replaced.size === 0 && !isRetitled) return conversation;
    const scrub = (text: string) =>
      [...needles.values()].reduce(
        (left, needle) => needle.scrub(left),
        replaced.get(text) ?? text,
      );
    const title = isRetitled ? label : conversation.title && scrub(conversation.title);
    return { ...conversation, title, leaves: scrubbedLeaves(conversation.leaves, records, scrub) };
  }

  #readMarked() {
    const marked = new Map<string, { fields: Field[]; sessions: Set<string> }>();
    for (const id of this.#scrubbed) {
      let record = { origin: "", fields: [] as Field[] };
      for (const event of findTranscript(this.#store, id)?.logged(1) ?? []) {
        if (event.origin === undefined) continue;
        if (event.origin !== record.origin) record = { origin: event.origin, fields: [] };
        const fields = fieldsOf(event);
        for (const field of fields) record.fields.push(field);
        if (!fields.some(([, text]) => text.includes(PURGED))) continue;
        const sessions = marked.get(record.origin)?.sessions ?? new Set();
        marked.set(record.origin, { fields: record.fields, sessions: sessions.add(id) });
      }
    }
    return marked;
  }
}

/** A compaction refers to another record, which is no part of what it says. */
function wordsOf(item: Item): object {
  return item.type === "compaction" ? { summary: item.summary } : item;
}

function fieldsOf(value: unknown, key = ""): Field[] {
  if (typeof value === "string") return [[key, value]];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, key));
  return isObject(value) ? Object.entries(value).flatMap(([name, one]) => fieldsOf(one, name)) : [];
}

/** Whether a purge could have made `left` of `source`. */
function fits(left: string, source: string): boolean {
  const pieces = left.split(PURGED);
  return (
    pieces.length > 1 && source.startsWith(pieces[0] ?? "") && source.endsWith(pieces.at(-1) ?? "")
  );
}

/** The one text that each marker in `left` stands for, if it is just one. */
function textBehind(left: string, source: string): string | undefined {
  const pieces = left.split(PURGED);
  const length = (source.length - pieces.join("").length) / (pieces.length - 1);
  const start = pieces[0]?.length ?? 0;
  const text = source.slice(start, start + length);
  return pieces.join(text) === source && !Needle.objection(text) ? text : undefined;
}

function scrubbedLeaves(
  leaves: readonly SourceRecord[],
  records: Iterable<SourceRecord>,
  scrub: (text: string) => string,
): SourceRecord[] {
  const twins = new Map<SourceRecord | undefined, SourceRecord>();
  const scrubItem = (item: Item): Item => {
    const words = scrubRecord(wordsOf(item) as Json, scrub, new Map()) as object;
    const link = item.type === "compaction" && { keepFrom: twins.get(item.keepFrom) };
    return { ...item, ...words, ...link };
  };
  for (const record of records) {
    twins.set(record, {
      origin: record.origin,
      time: record.time,
      get parent() {
        return twins.get(record.parent);
      },
      read: () => record.read().map(scrubItem),
    });
  }
  return leaves.map((leaf) => twins.get(leaf) ?? leaf);
}
