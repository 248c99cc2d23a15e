/** What the session catalog stores. Raise the version with any change, and it is rebuilt. */

import type { Oid } from "../store/objects/object.ts";
import type { RefPosition } from "../store/refs/ref-snapshot.ts";
import type { Listing } from "../sessions/summary.ts";

export const CATALOG_VERSION = 2;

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
  refs: string;
  recent: string[];
  names: string[];
}

/** `r/<project>/<order, counting down>/<id>`: a {@link Listing}. */
export function recentPrefix(project: string): string {
  return `r/${project}/`;
}

/** `n/<id, handle or label, in lower case>\0<id>`: the key of one of the session's listings. */
export function namePrefix(text: string): string {
  return `n/${text.toLowerCase()}`;
}

export function projectOfKey(recentKey: string): string {
  return recentKey.split("/")[1] ?? "";
}

export function rowsOf(listing: Listing, refs: string): Map<string, unknown> {
  const { id, handle, label } = listing.summary;
  const countdown = String(Number.MAX_SAFE_INTEGER - listing.order).padStart(16, "0");
  const recent = listing.projects.map((project) => `${recentPrefix(project)}${countdown}/${id}`);
  const names = [id, handle, label].map((name) => `${namePrefix(name)}\0${id}`);
  return new Map<string, unknown>([
    [SESSIONS + id, { refs, recent, names } satisfies SessionRow],
    ...recent.map((key) => [key, listing] as const),
    ...names.map((key) => [key, recent[0]] as const),
  ]);
}
