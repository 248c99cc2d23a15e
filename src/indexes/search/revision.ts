import { randomUUID } from "node:crypto";
import { compareText } from "../../base/text.ts";
import type { Table } from "../database.ts";
import { lineageOf } from "./lineage.ts";
import { countOf, type Passages } from "./passages.ts";
import type { Slice } from "./planner.ts";
import { bucketKey, checked, ledgerKey, passagesKey, passagesRow, readJson } from "./rows.ts";
import { readPassages, readStatus, rosterKey, STATUS_KEY } from "./rows.ts";
import type { Entry, Ledger, Roster, SegmentFacts, Status } from "./rows.ts";
import type { Segment } from "./segments.ts";

/** The index as an update holds it: what was stored, and the changes that one write will make. */
export class Revision {
  readonly status: Status;
  readonly entries: Map<string, Entry>;
  readonly removed: Set<string>;
  /** As they were when this was read. */
  readonly passages: Passages;
  readonly #rows = new Map<string, Buffer | undefined>();
  #isChanged = false;

  private constructor(status: Status, ledger: Ledger, passages: Passages) {
    this.status = status;
    this.entries = new Map(ledger.sessions.map((entry) => [entry.id, entry]));
    this.removed = new Set(ledger.removed);
    this.passages = passages;
  }

  static async read(table: Table): Promise<Revision> {
    const status = await readStatus(table);
    const ledger = status.edition
      ? await readJson<Ledger>(table, ledgerKey(status.edition))
      : { sessions: [], removed: [] };
    return new Revision(status, ledger, await readPassages(table, status.segments));
  }

  add({ entries }: Pick<Slice, "entries">, segments: readonly Segment[]): void {
    for (const [id, entry] of entries) {
      if (entry) this.entries.set(id, entry);
      if (entry ?? this.entries.delete(id)) this.#isChanged = true;
    }
    this.status.segments.push(...segments.map((segment) => this.#put(segment)));
  }

  setRemoved(card: string, isRemoved: boolean): void {
    if (this.removed.has(card) === isRemoved) return;
    if (isRemoved) this.removed.add(card);
    else this.removed.delete(card);
    this.#isChanged = true;
  }

  /** Puts `merged` in place of `count` segments from the one at `first`. */
  replace(first: number, count: number, merged: Segment): void {
    for (const { id, buckets } of this.status.segments.splice(first, count, this.#put(merged))) {
      this.#rows.set(passagesKey(id), undefined);
      for (let bucket = 0; bucket < buckets; bucket++)
        this.#rows.set(bucketKey(id, bucket), undefined);
    }
  }

  /** Writes all the changes so far, or none. */
  async save(table: Table): Promise<void> {
    const { status } = this;
    const rows = this.#rows;
    const putJson = (key: string, value: unknown) =>
      rows.set(key, checked(key, Buffer.from(JSON.stringify(value))));
    if (this.#isChanged || !status.edition) {
      if (status.edition)
        rows.set(rosterKey(status.edition), undefined).set(ledgerKey(status.edition), undefined);
      status.edition = randomUUID();
      const sessions = [...this.entries.values()].sort(
        (a, b) => compareText(a.precedence, b.precedence) || compareText(a.id, b.id),
      );
      putJson(ledgerKey(status.edition), { sessions, removed: [...this.removed] } satisfies Ledger);
      putJson(rosterKey(status.edition), rosterOf(sessions, this));
    }
    await table.write(putJson(STATUS_KEY, status));
    rows.clear();
    this.#isChanged = false;
  }

  #put({ passages, buckets: { bytes, ends } }: Segment): SegmentFacts {
    const id = this.status.nextSegment++;
    this.#isChanged = true;
    this.#rows.set(passagesKey(id), passagesRow(passagesKey(id), passages));
    for (const [bucket, end] of ends.entries()) {
      const key = bucketKey(id, bucket);
      this.#rows.set(key, checked(key, bytes.subarray(ends[bucket - 1] ?? 0, end)));
    }
    return { id, passages: countOf(passages), buckets: ends.length, bytes: bytes.length };
  }
}

function rosterOf(
  sessions: readonly Entry[],
  { entries, removed: removedCards }: Revision,
): Roster {
  const kinds = new Map<string, number>();
  const kindOf = sessions.map((entry) => {
    const { projects, sources, gaps } = entry;
    const removed = lineageOf(entry, (id) => entries.get(id)).some((one) =>
      removedCards.has(`${one.projects[0] ?? ""}/${one.id}`),
    );
    const kind = JSON.stringify({ projects, sources, removed, gaps });
    return kinds.get(kind) ?? kinds.set(kind, kinds.size).size - 1;
  });
  return {
    ids: sessions.map(({ id }) => id).join(""),
    tips: sessions.map(({ tip }) => tip),
    kindOf,
    kinds: Array.from(kinds.keys(), (kind) => JSON.parse(kind) as Roster["kinds"][number]),
  };
}
