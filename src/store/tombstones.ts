/** What the meta branch says of each purge: ids and places, never the text or a hash of it. */

import { compareText } from "../base/text.ts";
import { treeOf } from "./branch.ts";
import type { RefReader } from "./draft.ts";
import { META_REF } from "./format.ts";
import { parseStored } from "./objects/json.ts";
import { damaged, readAs, type ObjectReader, type Oid } from "./objects/object.ts";
import { findPath, walkFiles } from "./objects/tree.ts";

const PURGE_KINDS = ["text", "session", "note", "project"] as const;
export type PurgeKind = (typeof PURGE_KINDS)[number];

/** Where some bytes held the text. */
export interface Span {
  /** In bytes. */
  start: number;
  length: number;
  /** How many times the text is escaped as JSON there. */
  escapes: number;
}

/** Where a string held the text. */
export interface Passage extends Span {
  /** The bytes of the whole string. */
  size: number;
}

/** Where an event held the text. */
export interface Spot extends Passage {
  session: string;
  /** The first of the events that have this `at` and `turn`. */
  seq: number;
  at: string;
  /** Empty for imported events, and outside a turn. */
  turn: string;
  /** Which of those events' strings it is. */
  field: number;
}

/** Where a commit held the text. */
export interface Place extends Span {
  ref: string;
  /** The commit's. */
  time: number;
  /** 0 is the commit itself, and `n` the nth file that it changed. */
  part: number;
  /** The commit's id once the text is gone from it. */
  becomes: Oid;
  /** That file's id then. It holds even where another purge has changed the commit. */
  file?: Oid | undefined;
  /** If that file is a note: its id with the commit's `Order`, and where its content held the text. */
  note?: (Passage & { version: string }) | undefined;
}

/** What one purge did in one project. */
export interface Tombstone {
  /** Random, and the name of its file. */
  id: string;
  /** Shared by the tombstones of one purge. */
  purge: string;
  kind: PurgeKind;
  at: string;
  /** `null` for what is the user's own. */
  project: string | null;
  places: Place[];
  spots?: Spot[] | undefined;
  /** Those that are gone or, for `text`, those that held it. */
  sessions: string[];
  notes: string[];
  /** For each imported note, a digest of its file's name. */
  files: string[];
  /** Lines of history that are gone: a ref's name, and then any stamp of where the line starts. */
  roots: string[];
  /** The project itself is gone. */
  isWhole?: boolean;
  /** It came from a shared remote, and so reaches only its project's branches. */
  isConfined?: boolean;
}

const FOLDER = "purges";
const CONFINED = "shared/";

export function tombstonePath({ id, isConfined }: Tombstone): string {
  return `${FOLDER}/${isConfined ? CONFINED : ""}${id}.json`;
}

/** What its file holds. */
export function storedForm({ id, isConfined, ...stored }: Tombstone): object {
  return stored;
}

/** Oldest first, which is the order in which every machine applies them. */
export function tombstonesAt(reader: ObjectReader, meta: Oid | undefined): Tombstone[] {
  const files = walkFiles(reader, findPath(reader, treeOf(reader, meta), FOLDER));
  return Array.from(files, ([path, blob]) => parse(path, readAs(reader, blob, "blob"))).sort(
    (a, b) => compareText(a.at, b.at) || compareText(a.purge, b.purge) || compareText(a.id, b.id),
  );
}

export function readTombstones(reader: RefReader): Tombstone[] {
  return tombstonesAt(reader, reader.ref(META_REF));
}

/** Another machine may have written it. */
function parse(path: string, file: Buffer): Tombstone {
  const [, confined, id] = /^(shared\/)?(\w+)\.json$/.exec(path) ?? [];
  const stored = (parseStored(file) ?? {}) as Tombstone;
  const isText = (value: unknown) => typeof value === "string";
  const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
  const isSpan = ({ start, length, escapes }: Partial<Span>) =>
    [start, length, escapes].every(isCount) && Number(escapes) < 8;
  const isPlace = (place: Partial<Place> | null) =>
    !!place &&
    [place.ref, place.becomes, place.file ?? ""].every(isText) &&
    [place.time, place.part].every(isCount) &&
    isSpan(place) &&
    (!place.note || (isSpan(place.note) && isCount(place.note.size)));
  const isSpot = (spot: Partial<Spot> | null) =>
    !!spot &&
    [spot.session, spot.at, spot.turn].every(isText) &&
    [spot.seq, spot.field, spot.size].every(isCount) &&
    isSpan(spot);
  const spots = stored.spots ?? [];
  const isSound =
    PURGE_KINDS.includes(stored.kind) &&
    [stored.purge, stored.at, stored.project ?? ""].every(isText) &&
    [stored.sessions, stored.notes, stored.files, stored.roots].every(
      (list) => Array.isArray(list) && list.every(isText),
    ) &&
    Array.isArray(stored.places) &&
    stored.places.every(isPlace) &&
    Array.isArray(spots) &&
    spots.every(isSpot);
  if (!id || !isSound) throw damaged("the record of a purge cannot be read");
  return { ...stored, id, isConfined: confined !== undefined };
}

/** Whether a remote that shares only `projects` may tell or be told of it. `null` is every project. */
export function isWithin({ project }: Tombstone, projects: readonly string[] | null): boolean {
  return !projects || (project !== null && projects.includes(project));
}
