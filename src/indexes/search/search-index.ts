import { join } from "node:path";
import { STATE_REFS } from "../../projects/state-branch.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import type { Store } from "../../store/store.ts";
import { withTable, type Table } from "../database.ts";
import type { BuildOptions } from "./build.ts";
import type { Gathered } from "./gatherer.ts";
import type { Passages } from "./passages.ts";
import type { Unreadable } from "./planner.ts";
import { bucketOf, hashOf, postingsIn, readPostings } from "./postings.ts";
import { bucketKey, readJson, readPassages, readRows, readStatus, rosterKey } from "./rows.ts";
import type { Roster, Status } from "./rows.ts";

/** All that the index knows about some terms. */
export interface Findings {
  roster: Roster;
  passages: Passages;
  /** For each term: a passage and its counts, for each passage that has it. */
  postings: Int32Array[];
}

/** Up to this many events take less time to index than a thread takes to start. */
const SHORT_UPDATE_EVENTS = 1500;
/** After these, an update is done in one piece, which nothing can overtake. */
const MOST_BUILDS = 3;
/** Doing without the table means reading all history, so it is worth a long wait. */
const PATIENCE_MS = 15_000;
const FOLLOWED_REFS = [SESSION_REFS, PENDING_REFS, STATE_REFS];

/** The postings of all sessions. Only questions touch them, and each first catches them up. */
export class SearchIndex {
  readonly #store: Store;
  readonly #folder: string;

  constructor(store: Store, indexFolder: string) {
    this.#store = store;
    this.#folder = join(indexFolder, "search");
  }

  async update(options: BuildOptions): Promise<void> {
    if (this.#store.exists) await this.#ask(() => Promise.resolve(true), options);
  }

  /** A purge drops the index after its sweep, so call this before any sweep can have come between. */
  async adopt(gathered: Gathered): Promise<void> {
    const { adopt } = await import("./adopt.ts");
    await this.#hold(async (table) => (table.isInMemory ? undefined : adopt(table, gathered)));
  }

  lookUp(terms: readonly string[], options: BuildOptions): Promise<Findings> {
    return this.#ask(async (table, { edition, segments }) => {
      const hashes = terms.map(hashOf);
      const keys = hashes.flatMap(([low]) =>
        segments.map(({ id, buckets }) => bucketKey(id, bucketOf(low, buckets))),
      );
      const [roster, passages, rows] = await Promise.all([
        readJson<Roster>(table, rosterKey(edition ?? "")),
        readPassages(table, segments),
        readRows(table, keys),
      ]);
      const postings = hashes.map((hash) => {
        const lists = rows.splice(0, segments.length).map((row) => postingsIn(row, hash));
        const pairs = new Int32Array(2 * lists.reduce((sum, { length }) => sum + length, 0));
        let [base, length] = [0, 0];
        for (const [segment, list] of lists.entries()) {
          length = readPostings(list, base, pairs, length);
          base += segments[segment]?.passages ?? 0;
        }
        return pairs.subarray(0, length);
      });
      return { roster, passages, postings };
    }, options);
  }

  async #ask<T>(question: (table: Table, status: Status) => Promise<T>, options: BuildOptions) {
    const store = this.#store;
    const unreadable: Unreadable = new Map();
    for (let builds = 0; ; builds++) {
      options.signal?.throwIfAborted();
      const answer = await this.#hold(async (table) => {
        const mostEvents =
          builds < MOST_BUILDS && !table.isInMemory ? SHORT_UPDATE_EVENTS : Infinity;
        let status: Status | undefined = await readStatus(table);
        if (!this.#isCurrent(status))
          status = await (
            await import("./catch-up.ts")
          ).catchUp(store, table, mostEvents, unreadable);
        return status && question(table, status);
      });
      if (answer) {
        for (const [id, reason] of unreadable)
          store.warn({ message: `Session ${id} is left out. ${reason}` });
        return answer;
      }
      await (await import("./build.ts")).build(store, this.#hold, unreadable, options);
    }
  }

  readonly #hold = <T>(work: (table: Table) => Promise<T>): Promise<T> =>
    withTable(this.#store, "search", this.#folder, work, {
      checksItsRows: true,
      patienceMs: PATIENCE_MS,
    });

  #isCurrent({ refs }: Status): boolean {
    const changed = refs && this.#store.snapshot().changedSince(refs);
    return changed?.every((ref) => !FOLLOWED_REFS.some((kind) => ref.startsWith(kind))) ?? false;
  }
}
