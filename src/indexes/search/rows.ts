/**
 * What the search index stores. Each row ends in a checksum of its key and value, and only the
 * status is ever overwritten. So a row that is changed, lost or out of date is always noticed.
 *
 *     p/<segment>             its Passages
 *     p/<segment>/<bucket>    postings
 *     r/<edition>             the Roster
 *     s/<edition>             the Ledger
 *     status                  the Status
 */

import { crc32 } from "node:zlib";
import type { Gap } from "../../sessions/line.ts";
import type { SessionState } from "../../sessions/state.ts";
import { OID_BYTES, type Oid } from "../../store/objects/object.ts";
import type { RefPosition } from "../../store/refs/ref-snapshot.ts";
import { IndexDamage, type Table } from "../database.ts";
import { joinPassages, WIDTH, type Passages } from "./passages.ts";

/** Raise it with any change to these rows or to the terms, and the index is rebuilt. */
const VERSION = 3;
const CHECKSUM_BYTES = 4;
export const STATUS_KEY = "status";

export interface Status {
  version: number;
  /** Names the roster and the ledger. It is random, and new whenever they or the segments change. */
  edition: string | null;
  /** The refs that all rows reflect, or `null` in the middle of a build. */
  refs: RefPosition | null;
  /** The commit of each project's state branch. */
  cards: Record<string, Oid>;
  /** Their passages are numbered through, in this order. */
  segments: SegmentFacts[];
  nextSegment: number;
}

export interface SegmentFacts {
  id: number;
  passages: number;
  buckets: number;
  bytes: number;
}

/** All that is known of sessions. Only an update reads it. */
export interface Ledger {
  sessions: Entry[];
  /** `<project>/<session id>` for each card that says so. */
  removed: string[];
}

export interface Entry {
  id: string;
  /** Its head and its pending commit. */
  refs: string;
  /** Its latest passage. */
  tip: number;
  /** Of the sessions that share a passage, the first by this shows it. */
  precedence: string;
  /** The one that it began in comes first. */
  projects: string[];
  sources: string[];
  gaps?: Gap[] | undefined;
  /** The session that started it, whose removal hides it too. */
  parent?: string | undefined;
}

export function entryOf(state: SessionState, refs: string, tip: number): Entry {
  const { id, project, place, source, imported_from, forked_from, created_at, progress } = state;
  return {
    id,
    refs,
    tip,
    precedence: `${forked_from ? 1 : 0}${created_at}`,
    projects: [...new Set([project, place.project])],
    sources: imported_from === undefined ? [source] : [source, imported_from],
    gaps: progress.gaps,
    parent: state.parent ?? undefined,
  };
}

/** What a query needs of the ledger, by precedence, in a form that takes no time to parse. */
export interface Roster {
  /** All of them, with nothing between. */
  ids: string;
  tips: number[];
  /** Each session's place in `kinds`. */
  kindOf: number[];
  kinds: { projects: string[]; sources: string[]; removed: boolean; gaps?: Gap[] }[];
}

const SESSION_ID_LENGTH = 30;

export function idIn({ ids }: Roster, session: number): string {
  return ids.slice(session * SESSION_ID_LENGTH, (session + 1) * SESSION_ID_LENGTH);
}

/** Below 0 if the roster lacks it. */
export function placeIn({ ids }: Roster, id: string): number {
  return ids.indexOf(id) / SESSION_ID_LENGTH;
}

/** In the order of their making, so that LevelDB has no need to mix new rows among old ones. */
export const passagesKey = (segment: number) => `p/${String(segment).padStart(8, "0")}`;
export const bucketKey = (segment: number, bucket: number) => `${passagesKey(segment)}/${bucket}`;
export const rosterKey = (edition: string) => `r/${edition}`;
export const ledgerKey = (edition: string) => `s/${edition}`;

export function checked(key: string, ...parts: Uint8Array[]): Buffer {
  const row = Buffer.concat([...parts, new Uint8Array(CHECKSUM_BYTES)]);
  const end = row.length - CHECKSUM_BYTES;
  row.writeUInt32LE(crc32(row.subarray(0, end), crc32(key)), end);
  return row;
}

function verified(key: string, row: Buffer | undefined): Buffer {
  if (row && row.length >= CHECKSUM_BYTES) {
    const value = row.subarray(0, -CHECKSUM_BYTES);
    if (crc32(value, crc32(key)) === row.readUInt32LE(value.length)) return value;
  }
  throw new IndexDamage(`The row ${key} is lost or changed`);
}

export async function readRows(table: Table, keys: string[]): Promise<Buffer[]> {
  const rows = await table.getBytes(keys);
  return keys.map((key, at) => verified(key, rows[at]));
}

export async function readJson<T>(table: Table, key: string): Promise<T> {
  return JSON.parse(String((await readRows(table, [key]))[0])) as T;
}

export async function readStatus(table: Table): Promise<Status> {
  const [row] = await table.getBytes([STATUS_KEY]);
  if (!row)
    return { version: VERSION, edition: null, refs: null, cards: {}, segments: [], nextSegment: 0 };
  const status = JSON.parse(verified(STATUS_KEY, row).toString()) as Status;
  if (status.version !== VERSION) throw new IndexDamage("Another version");
  return status;
}

export function passagesRow(key: string, { numbers, commits }: Passages): Buffer {
  const bytes = new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength);
  return checked(key, bytes, commits);
}

export async function readPassages(table: Table, segments: SegmentFacts[]): Promise<Passages> {
  const rows = await readRows(
    table,
    segments.map(({ id }) => passagesKey(id)),
  );
  return joinPassages(
    rows.map((row) => {
      const count = row.length / (WIDTH * 4 + OID_BYTES);
      const numbers = new Int32Array(row.buffer, row.byteOffset, count * WIDTH);
      return { numbers, commits: row.subarray(numbers.byteLength) };
    }),
  );
}
