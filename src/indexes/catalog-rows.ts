/** What the session catalog stores. Raise the version with any change, and it is rebuilt. */

import type { Oid } from "../store/objects/object.ts";
import type { RefPosition } from "../store/refs/ref-snapshot.ts";
import type { Listing } from "../sessions/summary.ts";

export const CATALOG_VERSION = 3;

/** The one row that says what all the others reflect. */
export const STATUS_KEY = "status";
export interface Status {
  version: number;
  /** The store that the listings were made in, which decides their permission modes. */
  home: string | undefined;
  refs: RefPosition;
  /** The commit of each project's state branch. */
  cards: Record<string, Oid>;
  /** How many sessions each project lists. */
  projects: Record<string, number>;
  /** Sessions that could not be read. They are tried again each time. */
  unreadable: string[];
}

/** `s/<id>`: the refs that a session's rows were made from, and the keys of those rows. */
export const SESSIONS = "s/";
export interface SessionRow {
  id: string;
  refs: string;
  recent: string[];
  /** The keys of the rows that lead to a listing. */
  links: string[];
}

/** `r/<project>/<order, counting down>/<id>`: a {@link ListingRow}. */
export function recentPrefix(project: string): string {
  return `r/${project}/`;
}

/** `n/<id, handle, label or key, in lower case>\0<id>`: the key of one of the session's listings. */
export function namePrefix(text: string): string {
  return `n/${text.toLowerCase()}`;
}

/** `f/<id of the origin>\0<id>`: likewise, for a fork. */
export function forkPrefix(origin: string): string {
  return `f/${origin}\0`;
}

/** `c/<project>/<order, counting down>/<id>`: likewise, for a session that another one started. */
export function childPrefix(project: string): string {
  return `c/${project}/`;
}

export function projectOfKey(recentKey: string): string {
  return recentKey.split("/")[1] ?? "";
}

export function rowsOf(listing: Listing, refs: string): Map<string, unknown> {
  const { id, handle, label, forked_from, parent } = listing.summary;
  const countdown = String(Number.MAX_SAFE_INTEGER - listing.order).padStart(16, "0");
  const recent = listing.projects.map((project) => `${recentPrefix(project)}${countdown}/${id}`);
  const links = [
    ...[id, handle, label, listing.key ?? id].map((name) => `${namePrefix(name)}\0${id}`),
    ...(forked_from ? [forkPrefix(forked_from.session) + id] : []),
    ...(parent ? listing.projects.map((one) => `${childPrefix(one)}${countdown}/${id}`) : []),
  ];
  return new Map<string, unknown>([
    [SESSIONS + id, { id, refs, recent, links } satisfies SessionRow],
    ...recent.map((key) => [key, toRow(listing)] as const),
    ...links.map((key) => [key, recent[0]] as const),
  ]);
}

/** A listing without its field names, which would be most of the work of reading thousands. */
export type ListingRow = ReturnType<typeof toRow>;

// prettier-ignore
function toRow({ summary: s, order, driven, checkout, projects, key, isForeign }: Listing) {
  return [
    s.id, s.label, s.handle, s.mode, s.source, s.project, s.cwd,
    s.provider, s.model, s.effort, s.permission_mode,
    s.turns, s.head_node_id, s.forked_from, s.parent, s.removed, s.created_at, s.updated_at,
    s.usage.input_tokens, s.usage.output_tokens, s.usage.cache_read_tokens, s.usage.cache_write_tokens,
    order, driven, checkout, projects, key, isForeign,
  ] as const;
}

// prettier-ignore
export function fromRow(row: ListingRow): Listing {
  return {
    summary: {
      id: row[0], label: row[1], handle: row[2], mode: row[3], source: row[4], project: row[5], cwd: row[6],
      provider: row[7], model: row[8], effort: row[9], permission_mode: row[10],
      turns: row[11], head_node_id: row[12], forked_from: row[13], parent: row[14], removed: row[15],
      created_at: row[16], updated_at: row[17], presence: "idle",
      usage: { input_tokens: row[18], output_tokens: row[19], cache_read_tokens: row[20], cache_write_tokens: row[21] },
    },
    order: row[22], driven: row[23], checkout: row[24], projects: row[25], key: row[26], isForeign: row[27],
  };
}
