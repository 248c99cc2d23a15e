import type { Follower } from "../../indexes/search/gatherer.ts";
import {
  promptOf,
  settlementAfter,
  type LoggedEvent,
  type Settlement,
} from "../../sessions/events.ts";
import { commitEntries, type Tip } from "../../sessions/log/branch.ts";
import { admit, parseEvent, withPayloads, type Entry } from "../../sessions/log/entries.ts";
import { commitPending } from "../../sessions/log/pending.ts";
import { withProgress, type SessionState } from "../../sessions/state.ts";
import type { Batch } from "./batch.ts";
import type { Heads } from "./unit.ts";

const MOST_HELD_BYTES = 8 << 20;

/** Why a session needs a commit even if it gains no event. */
export type Change = "is new" | "is retitled";

/**
 * Turns events into commits on top of `tip`, one for each turn. What precedes a turn goes into that
 * turn's commit. Moving the refs is left to the caller.
 */
export class TurnWriter {
  /** The turn that has begun and not settled, with how it would settle now. */
  turn: { id: string; start: LoggedEvent | undefined; settlement: Settlement } | undefined;
  nextSeq: number;
  /** The time of the last event. */
  at: string;
  readonly #batch: Batch;
  #tip: Tip;
  #change: Change | undefined;
  #entries: Entry[] = [];
  #heldBytes = 0;
  #follower: Follower | undefined;

  constructor(batch: Batch, tip: Tip, change?: Change) {
    this.#batch = batch;
    this.#tip = tip;
    this.#change = change;
    this.nextSeq = tip.state.progress.next_seq;
    this.at = tip.state.progress.updated_at;
    if (tip.commit) return;
    this.#follower = batch.gatherer?.follow();
    this.commit(`Import ${tip.state.handle}`);
  }

  get id(): string {
    return this.#tip.state.id;
  }

  /** The last commit, which lacks what is in hand. */
  get tip(): Tip {
    return this.#tip;
  }

  /** Whether the events from `seq` on are all still in hand, and so can be left pending. */
  holdsFrom(seq: number): boolean {
    return seq >= this.#tip.state.progress.next_seq;
  }

  push(given: LoggedEvent): void {
    if (this.#heldBytes > MOST_HELD_BYTES) {
      // A huge turn reaches its tree in parts. Only the last part's commit joins the branch.
      const { commit } = this.#tip;
      this.#follower = undefined;
      this.commit("Part of a turn");
      this.#tip = { ...this.#tip, commit };
    }
    const entry = admit(this.#batch.bulk, this.#batch.store.redactor, given);
    const { event } = entry;
    if ("turn_id" in event) {
      this.turn ??= {
        id: event.turn_id,
        start: promptOf(event) && event,
        settlement: "interrupted",
      };
      if (event.type === "message") this.turn.settlement = settlementAfter(event);
    }
    // The state follows from an event without its content, which may be large if it is in blobs.
    const isLarge = "content" in event && entry.blobs.length > 0;
    this.#entries.push(isLarge ? { ...entry, event: { ...event, content: [] } } : entry);
    this.#heldBytes += entry.line.length;
    this.nextSeq = event.seq + 1;
    this.at = event.at;
    if (event.type !== "turn_settled") return;
    this.commit();
    this.turn = undefined;
  }

  /** Commits what is in hand, except the events from seq `pendingFrom` on, which stay pending. */
  finish(pendingFrom = Infinity): Heads {
    const waiting = this.#entries.filter(({ event }) => event.seq >= pendingFrom);
    this.#entries.length -= waiting.length;
    if (this.#entries.length > 0) this.commit("Import records outside any turn");
    else if (this.#change === "is new") this.commit(`Import ${this.#tip.state.handle}`);
    else if (this.#change) this.commit("Import a new title");

    const head = this.#tip.commit;
    if (waiting.length === 0) return { head, pending: undefined };
    const facts = {
      order: this.#order(),
      driven: this.#tip.state.progress.driven,
      dispatched: true,
    };
    const last = { commit: head, tree: undefined };
    const link = commitPending(this.#batch.bulk, last, waiting, facts, Date.parse(this.at));
    return { head, pending: link.commit };
  }

  /**
   * Commits what is in hand, with any `change` to the state. Call it only between turns. A turn's
   * subject is its prompt.
   */
  commit(subject?: string, change = (state: SessionState) => state): void {
    const revise = (state: SessionState) => withProgress(change(state), { order: this.#order() });
    const options = { subject, start: this.turn?.start, revise };
    const { bulk } = this.#batch;
    const tip = (this.#tip = commitEntries(bulk, this.#tip, this.#entries, options));
    this.#follower?.(tip, () =>
      this.#entries.map(({ event, line, blobs }) =>
        blobs.length > 0 ? withPayloads(bulk, parseEvent(line)) : event,
      ),
    );
    this.#entries = [];
    this.#heldBytes = 0;
    this.#change = undefined;
  }

  /** A time in the future would keep the session at the top of every list. */
  #order(): number {
    return Math.min(Date.parse(this.at), Math.floor(this.#batch.store.now()));
  }
}
