/**
 * Many conversations share one pack and one transaction. Each is prepared without a lock, and lands
 * whole if all that it was prepared against is still so, or else not at all.
 */

import { hasCode } from "../../base/errors.ts";
import type { Gatherer } from "../../indexes/search/gatherer.ts";
import { isRecordable } from "../../projects/folders.ts";
import type { Projects } from "../../projects/projects.ts";
import { tick } from "../../sessions/counter.ts";
import type { Place } from "../../sessions/events.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import { drivenSessions, Ownership, type Lease } from "../../sessions/ownership.ts";
import { placeOf } from "../../sessions/place.ts";
import type { BulkWriter } from "../../store/bulk.ts";
import type { Draft } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";
import { Lineages } from "./lineages.ts";
import { Purged } from "./purged.ts";
import { Unit, type Heads } from "./unit.ts";

export interface ImportContext {
  store: Store;
  projects: Projects;
  /** Where relative paths start, and where a session that records no folder lands. */
  cwd: string;
  /** Hears of the sessions that are new. */
  gatherer?: Gatherer;
}

export type OnLanding = (unit: Unit, hasLanded: boolean) => void;

/** Other writers wait while a batch's refs move. */
const MOST_UNITS = 1000;
const MOST_HANDLES_AT_ONCE = 64;
const PATIENCE_MS = 10 * 60_000;

export class Batch {
  readonly store: Store;
  readonly bulk: BulkWriter;
  readonly purged: Purged;
  readonly gatherer: Gatherer | undefined;
  /** Sessions that are known to have a driver. No import may move them. */
  driven = new Set<string>();
  /** How many more sessions are likely, which says how many handles to take at once. */
  expected = 1;
  readonly #context: ImportContext;
  readonly #ownership: Ownership;
  readonly #places = new Map<string, Place>();
  readonly #units: { unit: Unit; onLanding: OnLanding }[] = [];
  readonly #heads = new Map<string, Heads>();
  readonly #lineages = new Map<string, readonly string[]>();
  #handles = { next: 1, last: 0 };
  #handlesUsed = 0;

  constructor(context: ImportContext) {
    this.store = context.store;
    this.bulk = context.store.bulk();
    this.purged = new Purged(context.store);
    this.gatherer = context.gatherer;
    this.#context = context;
    this.#ownership = new Ownership(context.store);
  }

  get isFull(): boolean {
    return this.bulk.isFull || this.#units.length >= MOST_UNITS;
  }

  /** The refs of session `id`, as they will be once this batch has landed. */
  headsOf(id: string): Heads {
    const staged = this.#heads.get(id);
    if (staged) return staged;
    const [head, pending] = this.store.refs([SESSION_REFS + id, PENDING_REFS + id]);
    return { head, pending };
  }

  lineage(key: string): readonly string[] {
    return this.#lineages.get(key) ?? new Lineages(this.store).members(key);
  }

  /** A recorded folder that is no absolute path says nothing. */
  async placeAt(recorded: string | undefined): Promise<Place> {
    const folder = recorded !== undefined && isRecordable(recorded) ? recorded : this.#context.cwd;
    const place =
      this.#places.get(folder) ?? placeOf(await this.#context.projects.registerRecorded(folder));
    this.#places.set(folder, place);
    return place;
  }

  /** The number comes before the session because every commit holds it. Some may stay unused. */
  async nextHandle(): Promise<number> {
    if (this.#handles.next > this.#handles.last) {
      const { store } = this;
      // Each taking is a sync, and one file may hold thousands of sessions.
      const likely = Math.max(1, this.expected, this.#handlesUsed >> 3);
      const count = Math.min(likely, MOST_HANDLES_AT_ONCE);
      const { handles } = await store.transact((draft) => tick(draft, store.now(), count));
      this.#handles = { next: handles - count + 1, last: handles };
    }
    this.#handlesUsed++;
    return this.#handles.next++;
  }

  /** Has `prepare` fill a unit. `onLanding` hears of its fate, at once if it changes nothing. */
  async add(prepare: (unit: Unit) => Promise<void>, onLanding: OnLanding): Promise<void> {
    const unit = new Unit(this);
    this.purged.refresh();
    try {
      await prepare(unit);
      if (unit.moves.length > 0) await this.bulk.compress();
    } finally {
      this.bulk.discard();
    }
    const restsOnBatch = [...unit.seen.keys()].some((id) => this.#heads.has(id));
    if (unit.moves.length === 0 && !restsOnBatch) {
      onLanding(unit, true);
      return;
    }
    for (const { id, to } of unit.moves) this.#heads.set(id, to);
    if (unit.lineage) this.#lineages.set(unit.lineage.key, unit.lineage.after);
    this.#units.push({ unit, onLanding });
  }

  /** Gives the ids of the sessions that moved. */
  async land(): Promise<Set<string>> {
    const units = this.#units.splice(0);
    if (units.length === 0) return new Set();
    this.#heads.clear();
    this.#lineages.clear();
    await this.bulk.flush();
    const landed = await this.#exclusively(() => this.#publish(units.map(({ unit }) => unit)));
    for (const [position, { unit, onLanding }] of units.entries())
      onLanding(unit, landed[position] === true);
    const moves = units.flatMap(({ unit }, position) => (landed[position] ? unit.moves : []));
    return new Set(moves.map(({ id }) => id));
  }

  /** Brings {@link driven} up to date. A dry run takes no lock, since that would write. */
  async lookForDrivers(dryRun: boolean): Promise<void> {
    if (!this.store.exists) return;
    const look = () => drivenSessions(this.store);
    this.driven = new Set(await (dryRun ? look() : this.#exclusively(look)));
  }

  /** Without the lock, two imports of one file would take each other for drivers, and fork. */
  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.store.withLock("import", work, { patienceMs: PATIENCE_MS });
  }

  async #publish(units: Unit[]): Promise<boolean[]> {
    const moves = units.flatMap((unit) => unit.moves);
    const leases: Lease[] = [];
    try {
      for (const id of new Set(moves.flatMap(({ id, from }) => (from.head ? id : [])))) {
        try {
          leases.push(await this.#ownership.take(id));
        } catch (error) {
          if (!hasCode(error, "SESSION_DRIVEN")) throw error;
          this.driven.add(id);
        }
      }
      return await this.store.transact((draft) => {
        const lineages = new Lineages(draft);
        const landed = units.map((unit) => this.#apply(draft, lineages, unit));
        lineages.save(draft);
        return landed;
      });
    } finally {
      for (const lease of leases) await lease.release();
    }
  }

  #apply(draft: Draft, lineages: Lineages, { seen, moves, lineage }: Unit): boolean {
    const isAt = (ref: string, oid: Oid | undefined) => draft.ref(ref) === oid;
    for (const [id, { head, pending }] of seen)
      if (!isAt(SESSION_REFS + id, head) || !isAt(PENDING_REFS + id, pending)) return false;
    if (moves.some(({ id }) => this.driven.has(id))) return false;
    if (lineage && lineages.members(lineage.key).join() !== lineage.before.join()) return false;

    for (const { id, from, to } of moves) {
      draft.update(SESSION_REFS + id, { from: from.head, to: to.head });
      if (from.pending !== to.pending)
        draft.update(PENDING_REFS + id, { from: from.pending, to: to.pending });
    }
    if (lineage) lineages.set(lineage.key, lineage.after);
    return true;
  }
}
