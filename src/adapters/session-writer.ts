import type { Redactor } from "../secrets/redactor.ts";
import { tick } from "../sessions/counter.ts";
import { settlementAfter, type EventBody, type Jump, type Message } from "../sessions/events.ts";
import { isOnLine } from "../sessions/line.ts";
import {
  commitEntries,
  nodesOf,
  readTip,
  type EventMark,
  type Tip,
} from "../sessions/log/branch.ts";
import { admit, toEntry, type Entry } from "../sessions/log/entries.ts";
import { awaitsSource, commitPending, type Link } from "../sessions/log/pending.ts";
import { transcriptAt } from "../sessions/lookup.ts";
import { PENDING_REFS, SESSION_REFS, turnIdAt } from "../sessions/names.ts";
import { afterJump, withProgress, type SessionState } from "../sessions/state.ts";
import type { Draft } from "../store/draft.ts";
import { damaged } from "../store/objects/object.ts";
import { LONGEST_UNSHARED } from "./packed.ts";

/** What a transcript shows of one of a framework's messages. */
export type Saying = ({ type: "message" } & Message) | Extract<EventBody, { type: "injected" }>;

const LONGEST_INLINE = { line: LONGEST_UNSHARED, payload: LONGEST_UNSHARED };
/** With an origin, a turn may stay in progress although nobody drives its session. */
const ORIGIN = "adapter";

/** Adds to a session that has no driver, within one transaction. Turns follow from what is said. */
export class SessionWriter {
  /** The last event that it has added. */
  end: EventMark | undefined;
  readonly #draft: Draft;
  readonly #now: number;
  readonly #redactor: Redactor;
  #tip: Tip;
  /** The turn in progress, of which `#saved` entries are on the chain that ends at `#link`. */
  #turn: Entry[];
  #saved: number;
  #link: Link | undefined;

  constructor(draft: Draft, id: string, now: number, redactor: Redactor) {
    const head = draft.ref(SESSION_REFS + id);
    if (!head) throw damaged(`session ${id} has no branch`);
    const { tip, pending } = transcriptAt(draft, id, head, draft.ref(PENDING_REFS + id));
    this.#draft = draft;
    this.#now = now;
    this.#redactor = redactor;
    this.#tip = tip;
    this.#turn = pending?.events.map((event) => toEntry(draft, event, LONGEST_INLINE)) ?? [];
    this.#saved = this.#turn.length;
    this.#link = pending?.link;
    if (pending && !awaitsSource(pending)) this.#settle("interrupted");
  }

  /** Gives the first seq of the commit that will hold `sayings`, which a rewind can go back to. */
  add(sayings: readonly Saying[]): number {
    const isPrompt = sayings.some((saying) => saying.type === "message" && saying.role === "user");
    if (isPrompt) this.#settle();
    for (const saying of sayings) {
      if (saying.type !== "message") this.#push(saying);
      else this.#push({ ...saying, turn_id: this.#turnId ?? turnIdAt(this.nextSeq) });
    }
    return this.#tip.state.progress.next_seq;
  }

  /** Leaves all from `seq` on out of the conversation. `seq` is one that {@link add} gave. */
  rewindTo(seq: number): void {
    this.#settle();
    for (const node of nodesOf(this.#draft, this.#tip.commit)) {
      // Going to a node that the user has rewound would bring its turns back.
      if (node.seq >= seq || !isOnLine(this.#tip.state.progress.gaps, node.seq)) continue;
      const { state: target } = readTip(this.#draft, node.oid);
      const jump: Jump = {
        type: "rewind",
        after: node.seq,
        only: "conversation",
        files: 0,
        checkpoint: null,
      };
      this.#push(jump);
      this.#commit(`Rewind conversation to seq ${node.seq}`, (state) =>
        afterJump(state, jump, target),
      );
      return;
    }
  }

  /** Settles a turn that has its answer, and leaves any other in progress. */
  finish(): void {
    if (this.#turnId === undefined || this.#settlement === "completed") {
      this.#settle();
      return;
    }
    if (this.#saved === this.#turn.length) return;
    const { commit, state } = this.#tip;
    const { order } = tick(this.#draft, this.#now);
    const facts = { order, driven: state.progress.driven, dispatched: true };
    const last = this.#link ?? { commit, tree: undefined };
    const link = commitPending(this.#draft, last, this.#turn.slice(this.#saved), facts, this.#now);
    this.#draft.update(PENDING_REFS + state.id, { from: this.#link?.commit, to: link.commit });
  }

  get nextSeq(): number {
    return this.#tip.state.progress.next_seq + this.#turn.length;
  }

  get #turnId(): string | undefined {
    for (const { event } of this.#turn) if ("turn_id" in event) return event.turn_id;
    return undefined;
  }

  get #settlement() {
    const events = this.#turn.map(({ event }) => event);
    return settlementAfter(events.findLast((event) => event.type === "message"));
  }

  #push(body: EventBody): void {
    const stamp = { seq: this.nextSeq, at: new Date(this.#now).toISOString(), origin: ORIGIN };
    this.end = [stamp.seq, stamp.at];
    this.#turn.push(admit(this.#draft, this.#redactor, { ...body, ...stamp }, LONGEST_INLINE));
  }

  #settle(settlement = this.#settlement): void {
    if (this.#turn.length === 0) return;
    const turn_id = this.#turnId;
    if (turn_id === undefined) {
      this.#commit("Record instructions");
      return;
    }
    this.#push({ type: "turn_settled", turn_id, settlement, dispatched: true });
    this.#commit();
  }

  #commit(subject?: string, change = (state: SessionState) => state): void {
    const [draft, { id }] = [this.#draft, this.#tip.state];
    const { order, home } = tick(draft, this.#now);
    const revise = (state: SessionState) => withProgress({ ...change(state), home }, { order });
    const tip = commitEntries(draft, this.#tip, this.#turn, { subject, revise });
    draft.update(SESSION_REFS + id, { from: this.#tip.commit, to: tip.commit });
    draft.update(PENDING_REFS + id, { from: this.#link?.commit, to: undefined });
    [this.#tip, this.#turn, this.#saved, this.#link] = [tip, [], 0, undefined];
  }
}
