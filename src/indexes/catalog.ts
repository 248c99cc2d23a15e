import { join } from "node:path";
import { compareText } from "../base/text.ts";
import type { Listing, SessionIndex } from "../sessions/summary.ts";
import type { Store } from "../store/store.ts";
import { fromRow, namePrefix, recentPrefix, type ListingRow, type Status } from "./catalog-rows.ts";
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
    return this.#ask(async (table, status) => {
      const found = new Map<string, Listing>();
      for (const project of projects ?? Object.keys(status.projects)) {
        const total = status.projects[project] ?? 0;
        for (const listing of await recentOf(table, project, total, accept, limit))
          found.set(listing.summary.id, listing);
      }
      return [...found.values()].sort(latestFirst).slice(0, limit);
    });
  }

  named(prefix: string): Promise<Listing[]> {
    return this.#ask(async (table) => {
      const keys = new Set<string>();
      for await (const page of table.scan<string>(namePrefix(prefix))) {
        for (const key of page) keys.add(key);
      }
      const rows = await table.getMany<ListingRow>([...keys]);
      if (!rows.every((row) => row !== undefined)) throw new IndexDamage("A name leads nowhere");
      return rows.map(fromRow).sort(latestFirst);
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

function latestFirst(a: Listing, b: Listing): number {
  return b.order - a.order || compareText(a.summary.id, b.summary.id);
}
