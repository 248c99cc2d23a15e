import { ReverieError } from "../base/errors.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { Draft } from "../store/draft.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { clearKilledWrite } from "../workspace/intent.ts";
import { tick } from "./counter.ts";
import { settlementAfter, type EventBody, type Jump } from "./events.ts";
import { takeDue, type Intake } from "./inbox.ts";
import { commitEntries, type Tip } from "./log/branch.ts";
import { admit, toEntry, type Entry } from "./log/entries.ts";
import { commitPending, type Link, type PendingFacts, type PendingTurn } from "./log/pending.ts";
import { PENDING_REFS, SESSION_REFS } from "./names.ts";
import { afterJump, applyEvents, withProgress, type SessionState } from "./state.ts";
import { settledTurn, withNode, type SettledTurn } from "./transcript.ts";

/** A turn settles in one transaction, so it must never outgrow one. */

type Ending = Omit<Extract<EventBody, { type: "turn_settled" }>, "type">;

/** Events, or what gives them within the transaction that records them. */
type Bodies = EventBody[] | ((draft: Draft) => EventBody[]);

interface CommitOptions {
  subject?: string;
  keptOrder?: number;
  change?: (state: SessionState) => SessionState;
  also?: ((draft: Draft) => void) | undefined;
}

interface OpenWork {
  readonly link: Link;
  readonly facts: PendingFacts;
  readonly entries: Entry[];
  readonly nextSeq: number;
  readonly bytes: number;
}

/**
 * Writes one session's log for its driver. Each call is one transaction, and what is kept here
 * changes only once that is durable. Calls must not overlap.
 */
export class Recorder {
  readonly #store: Store;
  /** Whether the driver is a person or a script, as opposed to another agent or a schedule. */
  readonly #driven: boolean;
  readonly #pendingRef: string;
  #tip: Tip;
  #turn: OpenWork | undefined;

  constructor(store: Store, tip: Tip, driven: boolean) {
    this.#store = store;
    this.#tip = tip;
    this.#driven = driven;
    this.#pendingRef = PENDING_REFS + tip.state.id;
  }

  /** With the turn in progress counted in. */
  get state(): SessionState {
    return applyEvents(this.#tip.state, this.#turn?.entries.map(({ event }) => event) ?? []);
  }

  get nextSeq(): number {
    return this.#turn?.nextSeq ?? this.#tip.state.progress.next_seq;
  }

  /** Adds `bodies` to the turn in progress, starting one if need be. */
  async append(bodies: Bodies, dispatched: boolean): Promise<Entry[]> {
    const now = this.#store.now();
    const turn = this.#turn;
    const { added, link, facts, bytes } = await this.#store.transact((draft) => {
      const added = this.#stamp(draft, bodies, now);
      const bytes = (turn?.bytes ?? 0) + bytesOf(added);
      if (bytes > LARGEST.turn) {
        throw new ReverieError(
          "TOO_LARGE",
          `One turn is limited to ${shownLimit("turn")}, not counting large payloads.`,
          {
            hint: "Complete this turn, and carry on in another.",
          },
        );
      }
      const order = turn?.facts.order ?? tick(draft, now).order;
      const facts = { order, dispatched, driven: this.#driven || this.#tip.state.progress.driven };
      const last = turn?.link ?? { commit: this.#tip.commit, tree: undefined };
      const link = commitPending(draft, last, added, facts, now);
      draft.update(this.#pendingRef, { from: turn?.link.commit, to: link.commit });
      return { added, link, facts, bytes };
    });
    const entries = turn?.entries ?? [];
    for (const entry of added) entries.push(entry);
    this.#turn = { link, facts, bytes, entries, nextSeq: this.nextSeq + added.length };
    return added;
  }

  /** Ends a turn with `bodies`. Its branch moves and its pending ref goes in one transaction. */
  async settle(bodies: EventBody[], ending: Ending): Promise<SettledTurn> {
    const { entries, commit } = await this.#commit([
      ...bodies,
      { type: "turn_settled", ...ending },
    ]);
    const events = entries.map(({ event }) => withNode(event, commit));
    return settledTurn(events.slice(events.findIndex((event) => "turn_id" in event)));
  }

  /** Records `bodies` in the turn in progress or, between turns, in a commit of their own. */
  async note(bodies: EventBody[], subject: string): Promise<void> {
    if (this.#turn) await this.append(bodies, this.#turn.facts.dispatched);
    else await this.#commit(bodies, { subject });
  }

  /** Moves the messages that are due from the inbox to the log, in one transaction. */
  async receive(intake: Intake): Promise<Entry[]> {
    const take = (draft: Draft) => takeDue(draft, this.#tip.state.id, intake);
    if (this.#turn) return this.append(take, this.#turn.facts.dispatched);
    return (await this.#commit(take, { subject: "Receive messages" })).entries;
  }

  /** Between turns, goes to how the session stood as `target`. `also` is part of the transaction. */
  async jump(jump: Jump, target: SessionState, also?: (draft: Draft) => void): Promise<void> {
    const subject = `${jump.type === "rewind" ? "Rewind" : "Redo"} ${jump.only ?? "all"} to seq ${jump.after}`;
    await this.#commit([jump], {
      subject,
      also,
      change: (state) => afterJump(state, jump, target),
    });
  }

  /** Settles the turn that an earlier driver left in progress when it died, or an import left open. */
  async recover({ link, facts, events }: PendingTurn): Promise<void> {
    await clearKilledWrite(this.#store, this.state.id);
    // The pending commits hold these events' blobs already, so nothing written here is kept.
    const entries = events.map((event) => toEntry(new Draft(this.#store), event));
    this.#turn = {
      link,
      facts,
      entries,
      bytes: bytesOf(entries),
      nextSeq: (events.at(-1)?.seq ?? 0) + 1,
    };
    const turn_id = events.find((event) => "turn_id" in event)?.turn_id ?? "";
    const { origin, at } = events.at(-1) ?? {};
    const last = events.findLast((event) => event.type === "message");
    const imported = origin !== undefined && { origin, at, settlement: settlementAfter(last) };
    const ending = {
      turn_id,
      settlement: "interrupted" as const,
      dispatched: facts.dispatched,
      ...imported,
    };
    // The session was last active when that turn began, not now.
    await this.#commit([{ type: "turn_settled", ...ending }], { keptOrder: facts.order });
  }

  async #commit(
    bodies: Bodies,
    { subject, keptOrder, also, change = (state) => state }: CommitOptions = {},
  ): Promise<{ entries: Entry[]; commit: Oid }> {
    const now = this.#store.now();
    const turn = this.#turn;
    const { entries, tip } = await this.#store.transact((draft) => {
      const entries = [...(turn?.entries ?? []), ...this.#stamp(draft, bodies, now)];
      const { order, home } = tick(draft, now);
      const driven = (turn?.facts.driven ?? this.#driven) || this.#tip.state.progress.driven;
      const revise = (state: SessionState) =>
        withProgress({ ...change(state), home }, { order: keptOrder ?? order, driven });
      const options = { subject: subject && this.#store.redactor.text(subject), revise };
      const tip = commitEntries(draft, this.#tip, entries, options);
      draft.update(SESSION_REFS + tip.state.id, { from: this.#tip.commit, to: tip.commit });
      draft.update(this.#pendingRef, { from: turn?.link.commit, to: undefined });
      also?.(draft);
      return { entries, tip };
    });
    this.#tip = tip;
    this.#turn = undefined;
    return { entries, commit: tip.commit };
  }

  #stamp(draft: Draft, bodies: Bodies, now: number): Entry[] {
    const at = new Date(now).toISOString();
    const first = this.nextSeq;
    return (Array.isArray(bodies) ? bodies : bodies(draft)).map((body, offset) =>
      admit(draft, this.#store.redactor, Object.assign({ seq: first + offset, at }, body)),
    );
  }
}

function bytesOf(entries: readonly Entry[]): number {
  return entries.reduce((sum, { line }) => sum + line.length, 0);
}
