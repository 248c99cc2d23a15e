import { join } from "node:path";
import { compareText } from "../base/text.ts";
import type { Listing, SessionIndex } from "../sessions/summary.ts";
import type { Store } from "../store/store.ts";
import {
  childPrefix,
  forkPrefix,
  fromRow,
  namePrefix,
  SESSIONS,
  type SessionRow,
  recentPrefix,
  type ListingRow,
  type Status,
} from "./catalog-rows.ts";
import { updateCatalog } from "./catalog-update.ts";
import { IndexDamage, withTable, type Table } from "./database.ts";

/** The index of sessions. Only questions touch it, and each first catches it up with the store. */
export class Catalog implements SessionIndex {
  unreadable: readonly string[] = [];
  readonly #store: Store;
  readonly #folder: string;

  constructor(store: Store, indexFolder: string) {
    this.#store = store;
    this.#folder = join(indexFolder, "catalog");
  }

  recent(
    projects: readonly string[] | undefined,
    accept: (listing: Listing) => boolean,
    limit: number,
  ): Promise<Listing[]> {
    return this.#ask((table, status) =>
      latestOf(projects ?? Object.keys(status.projects), limit, (project) =>
        recentOf(table, project, status.projects[project] ?? 0, accept, limit),
      ),
    );
  }

  children(
    projects: readonly string[],
    accept: (listing: Listing) => boolean,
    limit: number,
  ): Promise<Listing[]> {
    return this.#ask((table) =>
      latestOf(projects, limit, (project) => linked(table, childPrefix(project), accept, limit)),
    );
  }

  named(prefix: string): Promise<Listing[]> {
    return this.#ask(async (table) => (await linked(table, namePrefix(prefix))).sort(latestFirst));
  }

  relatives(id: string): Promise<Listing[]> {
    return this.#ask(async (table) => {
      const found = new Map<string, Listing>();
      for (let next: string | undefined = id; next && !found.has(next);) {
        const [row]: (SessionRow | undefined)[] = await table.getMany<SessionRow>([
          SESSIONS + next,
        ]);
        const [listing] = await listingsAt(table, row?.recent.slice(0, 1) ?? []);
        if (listing) found.set(next, listing);
        next = listing?.summary.forked_from?.session;
      }
      // A map visits what is added while it is walked, and nothing twice.
      for (const origin of found.keys()) {
        for (const fork of await linked(table, forkPrefix(origin)))
          found.set(fork.summary.id, fork);
      }
      return [...found.values()];
    });
  }

  async #ask(question: (table: Table, status: Status) => Promise<Listing[]>): Promise<Listing[]> {
    if (!this.#store.exists) return [];
    return withTable(this.#store, "catalog", this.#folder, async (table) => {
      const status = await updateCatalog(this.#store, table);
      this.unreadable = status.unreadable;
      return question(table, status);
    });
  }
}

/** A session may be listed in several projects. */
async function latestOf(
  projects: readonly string[],
  limit: number,
  listingsOf: (project: string) => Promise<Listing[]>,
): Promise<Listing[]> {
  const found = new Map<string, Listing>();
  for (const project of projects)
    for (const listing of await listingsOf(project)) found.set(listing.summary.id, listing);
  return [...found.values()].sort(latestFirst).slice(0, limit);
}

async function recentOf(
  table: Table,
  project: string,
  total: number,
  accept: (listing: Listing) => boolean,
  limit: number,
): Promise<Listing[]> {
  const found: Listing[] = [];
  let seen = 0;
  for await (const page of table.scan<ListingRow>(recentPrefix(project), limit)) {
    seen += page.length;
    for (const listing of page.map(fromRow)) {
      if (accept(listing) && found.push(listing) === limit) return found;
    }
  }
  if (seen !== total) throw new IndexDamage(`Project ${project} has lost rows`);
  return found;
}

/** The listings that the rows under `prefix` lead to, each once. */
async function linked(
  table: Table,
  prefix: string,
  accept: (listing: Listing) => boolean = () => true,
  limit = Infinity,
): Promise<Listing[]> {
  const found = new Map<string, Listing>();
  for await (const keys of table.scan<string>(prefix, limit)) {
    for (const listing of await listingsAt(table, [...new Set(keys)])) {
      if (accept(listing)) found.set(listing.summary.id, listing);
      if (found.size === limit) return [...found.values()];
    }
  }
  return [...found.values()];
}

async function listingsAt(table: Table, keys: string[]): Promise<Listing[]> {
  const rows = await table.getMany<ListingRow>(keys);
  if (!rows.every((row) => row !== undefined)) throw new IndexDamage("A link leads nowhere");
  return rows.map(fromRow);
}

function latestFirst(a: Listing, b: Listing): number {
  return b.order - a.order || compareText(a.summary.id, b.summary.id);
}
