/** What a format must provide. An importer only reads: it knows nothing of seqs, turns or git. */

import type { EventBody, Json, Message } from "../sessions/events.ts";
import type { SourceFile } from "./source-file.ts";

export interface Importer {
  /** Part of every session id that the format yields, so it must never change. */
  readonly format: string;
  /** Goes by content, never by name. It must be cheap on a large file of another kind. */
  recognises(file: SourceFile): boolean;
  /** Each conversation is stored before the next is asked for, with `file` still open. */
  read(file: SourceFile): Iterable<Conversation> | AsyncIterable<Conversation>;
}

export interface Conversation {
  /** The source's own id for it. With `startedAt`, it decides the session's id. */
  readonly nativeId: string;
  /** Milliseconds since the epoch. It must stay the same as the source grows. */
  readonly startedAt: number | undefined;
  readonly cwd: string | undefined;
  readonly title: string | undefined;
  /** The last record of each branch, the active one first. */
  readonly leaves: readonly SourceRecord[];
}

/** A node of a conversation's tree. The tree is held in memory, and its content is not. */
export interface SourceRecord {
  /** Unique in the conversation, and the same whenever and wherever the record is read. */
  readonly origin: string;
  readonly parent: SourceRecord | undefined;
  /** Milliseconds since the epoch. */
  readonly time: number | undefined;
  /** At least one item, since a record that left no event would seem new at every import. */
  read(): Item[];
}

export type Item =
  /** A `user` message starts a turn, and a `final` one completes it. */
  | { type: "message"; message: Message; final?: boolean }
  | Extract<EventBody, { type: "injected" }>
  /** Models go on seeing `summary`, then the records from `keepFrom`, if that is an ancestor. */
  | { type: "compaction"; summary: string; keepFrom: SourceRecord | undefined }
  /** A record, or the part of one, that has no equivalent. */
  | { type: "foreign"; record: Json };

const YEAR_10000 = Date.UTC(10000, 0);

/** Reads ISO 8601 with a zone, or milliseconds since the epoch, if a commit can carry that time. */
export function parseTime(value: unknown): number | undefined {
  const isIso =
    typeof value === "string" && /^\d{4}-\d\d-\d\d[T ].*(Z|[+-]\d\d:?\d\d)$/.test(value);
  const time = isIso ? Date.parse(value) : value;
  return typeof time === "number" && time >= 0 && time < YEAR_10000 ? Math.floor(time) : undefined;
}
