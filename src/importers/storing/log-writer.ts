import type { Redactor } from "../../secrets/redactor.ts";
import type { EventBody, LoggedEvent } from "../../sessions/events.ts";
import type { Tip } from "../../sessions/log/branch.ts";
import { turnIdAt } from "../../sessions/names.ts";
import type { BulkWriter } from "../../store/bulk.ts";
import type { Item, SourceRecord } from "../importer.ts";
import type { Batch } from "./batch.ts";
import { flattened } from "./flattened.ts";
import type { Family } from "./family.ts";
import { TurnWriter, type Change } from "./turn-writer.ts";
import type { Heads } from "./unit.ts";

/** Turns records into the events of one session, and decides where its turns begin and end. */
export class LogWriter {
  readonly #bulk: BulkWriter;
  readonly #family: Family;
  readonly #redactor: Redactor;
  readonly #turns: TurnWriter;
  #records: readonly SourceRecord[] = [];
  /** Of each of those that has been added. */
  readonly #firstSeqs: number[] = [];
  #isLastBranch = false;
  #origin: string | undefined;
  /** The first seq of the record that began the open turn, unless that turn is inherited. */
  #turnStart: number | undefined;

  constructor(batch: Batch, family: Family, tip: Tip, change?: Change) {
    this.#bulk = batch.bulk;
    this.#family = family;
    this.#redactor = batch.store.redactor;
    this.#turns = new TurnWriter(batch, tip, change);
  }

  /** Takes over a stored event from a commit that this fork shares only in part. */
  async inherit(event: LoggedEvent): Promise<void> {
    this.#origin = event.origin;
    this.#turns.push(event);
    await this.#bulk.flushIfFull();
  }

  /** Only further branches need the family to know these records, which takes much memory. */
  async add(records: readonly SourceRecord[], { isLastBranch }: { isLastBranch: boolean }) {
    this.#records = records;
    this.#isLastBranch = isLastBranch;
    for (const record of records) await this.#add(record);
  }

  /** A record with no time of its own gets that of the one before. */
  async #add(record: SourceRecord): Promise<void> {
    const items = record.read();
    const messages = items.filter((item) => item.type === "message");
    if (messages.some(({ message }) => message.role === "user" && !message.queued)) this.#settle();

    const turns = this.#turns;
    if (!turns.turn) this.#turnStart = turns.nextSeq;
    this.#origin = record.origin;
    this.#firstSeqs.push(turns.nextSeq);
    const at = record.time === undefined ? turns.at : new Date(record.time).toISOString();
    for (const item of items) this.#emit(this.#bodyOf(flattened(item, this.#redactor), record), at);
    if (messages.some(({ final }) => final)) this.#settle("completed");
    await this.#bulk.flushIfFull();
  }

  /** Ends the log. An open turn stays pending if the source `mayGoOn`, unless it is huge. */
  finish(mayGoOn: boolean): Heads & { id: string } {
    const turns = this.#turns;
    const start = this.#turnStart;
    const waits = mayGoOn && turns.turn && start !== undefined && turns.holdsFrom(start);
    if (!waits) this.#settle();
    return { id: turns.id, ...turns.finish(waits ? start : undefined) };
  }

  #bodyOf(item: Item, record: SourceRecord): EventBody {
    const { turn, nextSeq } = this.#turns;
    switch (item.type) {
      case "message": {
        if (turn) return Object.assign({ type: item.type, turn_id: turn.id }, item.message);
        // With no turn running, what was queued is a prompt like any other.
        const { queued, ...message } = item.message;
        const turn_id = turnIdAt(nextSeq, this.#family.digest(record));
        return { type: "message", turn_id, ...message };
      }
      case "injected":
        return item;
      case "compaction": {
        const { summary, keepFrom, usage } = item;
        let ancestor = keepFrom && record.parent;
        while (ancestor && ancestor !== keepFrom) ancestor = ancestor.parent;
        const keep_from = (ancestor && this.#firstSeqOf(ancestor)) ?? nextSeq;
        return { type: "compaction", summary, keep_from, ...(usage && { usage, calls: 1 }) };
      }
      case "foreign":
        return { type: "foreign_record", format: this.#family.format, record: item.record };
    }
  }

  #firstSeqOf(record: SourceRecord): number | undefined {
    const position = this.#records.lastIndexOf(record, this.#firstSeqs.length);
    return this.#firstSeqs[position] ?? this.#family.get(record)?.first;
  }

  #settle(settlement = this.#turns.turn?.settlement): void {
    const { turn, at } = this.#turns;
    if (turn && settlement)
      this.#emit({ type: "turn_settled", turn_id: turn.id, settlement, dispatched: true }, at);
  }

  #emit(body: EventBody, at: string): void {
    const event = Object.assign({ seq: this.#turns.nextSeq, at, origin: this.#origin }, body);
    if (!this.#isLastBranch) this.#family.add(this.#turns.id, event);
    this.#turns.push(event);
  }
}
