import { hash } from "node:crypto";
import type { Block, LoggedEvent } from "../../sessions/events.ts";
import { chunksOf, type Node, type Tip } from "../../sessions/log/branch.ts";
import { derivedId } from "../../sessions/names.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Conversation, SourceRecord } from "../importer.ts";
import type { Unit } from "./unit.ts";

/** The events that one record became. If it ended a turn, they reach to the settlement. */
export interface Stored {
  readonly session: string;
  readonly first: number;
  last: number;
  /** Whether all of its events are foreign records. */
  isBookkeeping: boolean;
  /** How many blocks its messages have. */
  blocks: number;
}

/**
 * The sessions made from one conversation, and the records that they hold. Events name their
 * records, and a fork's id derives from the first record that is its own, so all can be found again.
 */
export class Family {
  readonly format: string;
  readonly mainId: string;
  /** The commits that were passed in looking for where forks start. */
  readonly nodes = new Map<Oid, Node>();
  readonly #unit: Unit;
  readonly #key: readonly string[];
  readonly #stored = new Map<string, Stored>();
  /** For each session, the record of its last event that is not foreign, if that was imported. */
  readonly #ends = new Map<string, Stored | "its own" | undefined>();
  readonly #latest = new Map<string, Stored>();
  /** For each session whose pending turn is to be written anew, the origins in that turn. */
  readonly #reopened = new Map<string, Set<string | undefined>>();
  readonly #leaves: readonly SourceRecord[];

  constructor(unit: Unit, format: string, { nativeId, leaves }: Conversation) {
    this.format = format;
    this.mainId = derivedId(format, nativeId);
    this.#unit = unit;
    this.#leaves = leaves;
    this.#key = [format, nativeId];
    this.#load(this.mainId);
  }

  /** Entropy for the id of the turn that `record` starts, which is the same on every machine. */
  digest(record: SourceRecord): Buffer {
    return hash("sha256", JSON.stringify([...this.#key, record.origin]), "buffer");
  }

  /** A sync gives the same id to a line that parts at `first`. */
  forkId(first: SourceRecord): string {
    return derivedId(this.mainId, first.origin);
  }

  get(record: SourceRecord): Stored | undefined {
    return this.#stored.get(record.origin);
  }

  /** As `get`, but it also looks for a fork that starts at `record`. Ask from the root down. */
  find(record: SourceRecord): Stored | undefined {
    if (!this.#stored.has(record.origin)) this.#load(this.forkId(record));
    return this.get(record);
  }

  /** Whether `session` holds nothing but bookkeeping after `stored`, or without that at all. */
  endsWith(session: string, stored: Stored | undefined): boolean {
    return (this.#ends.get(session) ?? stored) === stored;
  }

  latestImported(session: string): Stored | undefined {
    return this.#latest.get(session);
  }

  /** The origins in the pending turn of `session`, if that counts as not stored. */
  reopenedIn(session: string): ReadonlySet<string | undefined> | undefined {
    return this.#reopened.get(session);
  }

  /** Notes that the pending turn which `session` was found with has been replaced. */
  replaced(session: string): void {
    this.#reopened.delete(session);
  }

  /** Notes that `session` holds `event`. */
  add(
    session: string,
    event: Pick<LoggedEvent, "origin" | "seq" | "type"> & { content?: Block[] },
  ): void {
    const { origin, seq, type, content = [] } = event;
    if (origin === undefined) {
      this.#ends.set(session, "its own");
      return;
    }
    const end = this.#ends.get(session);
    if (type === "turn_settled") {
      if (typeof end === "object") end.last = seq;
      return;
    }
    let stored = this.#stored.get(origin);
    if (stored?.session !== session) {
      this.#stored.set(
        origin,
        (stored = { session, first: seq, last: seq, isBookkeeping: true, blocks: 0 }),
      );
    }
    stored.last = seq;
    this.#latest.set(session, stored);
    if (type === "foreign_record") return;
    stored.isBookkeeping = false;
    if (type === "message") stored.blocks += content.length;
    this.#ends.set(session, stored);
  }

  /** Notes the settled events of `tip`, from `seq` on. */
  addSettled(tip: Tip, seq: number): void {
    const chunks = chunksOf(this.#unit.batch.bulk, tip);
    for (const event of chunks.from(seq)) this.add(tip.state.id, event);
  }

  #load(session: string): void {
    if (this.#unit.outcomes.has(session)) return;
    const transcript = this.#unit.open(session);
    if (!transcript) return;
    // What the main session inherited is of another conversation, whose records it has copied.
    const inherited = session === this.mainId ? 0 : (transcript.state.forked_from?.seq ?? 0);
    this.addSettled(transcript.tip, inherited + 1);
    const pending = transcript.pending?.events ?? [];
    if (pending.length === 0) return;
    // It may have grown or been abandoned. But an older copy of the file must not shorten it.
    const origins = new Set(pending.map(({ origin }) => origin));
    if (this.#sourceHas(origins)) this.#reopened.set(session, origins);
    else for (const event of pending) this.add(session, event);
  }

  #sourceHas(origins: ReadonlySet<string | undefined>): boolean {
    const records = new Set(this.#leaves);
    for (const { parent } of records) if (parent) records.add(parent);
    return [...records].filter(({ origin }) => origins.has(origin)).length === origins.size;
  }
}
