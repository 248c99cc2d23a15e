import { hash } from "node:crypto";
import { hasCode } from "../base/errors.ts";
import { sharedFirstParent } from "../store/objects/commit.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import type { SessionEvent } from "./events.ts";
import { publicEvents } from "./export/public-events.ts";
import { noSuchSession } from "./finder.ts";
import { readNode } from "./log/branch.ts";
import { awaitsSource, readPending } from "./log/pending.ts";
import { readTranscript, transcriptAt } from "./lookup.ts";
import { PENDING_REFS, SESSION_REFS } from "./names.ts";
import { withNode, type Transcript } from "./transcript.ts";

/** How much is kept for followers that lag, beside the latest change. The rest is in the log. */
const RECENT_CHARACTERS = 1 << 20;
/** Of a larger change, such as an import, followers read the beginning at their own pace. */
const MOST_EVENTS_AT_ONCE = 4096;

/** The public events that one refresh found. They come after seq `after`. */
interface Change {
  readonly after: number;
  readonly events: SessionEvent[];
  readonly characters: number;
}

/** An imported turn that is pending, which the next import writes anew. */
interface Provisional {
  readonly after: number;
  /** Of its public events, by seq. */
  readonly digests: Map<number, string>;
}

/** The growing end of one session's log. It reads each change once, for all of its followers. */
export class Feed {
  readonly id: string;
  readonly refs: readonly [head: string, pending: string];
  /** The last seq in the log, as of the last {@link refresh}. */
  end = Infinity;
  /** Whether a turn is in progress that only its driver, if that is alive, will settle. */
  needsDriver = false;
  readonly #store: Store;
  #heads = "";
  /** The branch as of the last refresh. */
  #head: Oid | undefined;
  #recent: Change[] = [];
  #provisional: Provisional | undefined;
  /** Shared by the followers that are far behind, for as long as one of them is reading it. */
  #snapshot: { transcript: WeakRef<Transcript>; through: number } | undefined;

  /** Throws `NOT_FOUND` if the store has no such session. */
  constructor(store: Store, id: string) {
    this.id = id;
    this.refs = [SESSION_REFS + id, PENDING_REFS + id];
    this.#store = store;
    this.refresh();
  }

  /** Reads what is new. If the log has changed, returns the last seq that stands as it was. */
  refresh(): number | undefined {
    const [head, link] = this.#store.refs(this.refs);
    if (!head) throw noSuchSession(this.id);
    const heads = [head, link].join();
    if (heads === this.#heads) return undefined;

    const settled = transcriptAt(this.#store, this.id, head, undefined);
    const settledEnd = lastSeqOf(settled);
    const shared = this.#sharedWith(head);
    const certain = Math.min(this.#provisional?.after ?? this.end, shared);
    const pending = link ? readPending(this.#store, link, certain) : undefined;
    const unsettled = pending?.events.map((event) => withNode(event, undefined)) ?? [];
    const end = unsettled.at(-1)?.seq ?? settledEnd;
    function* eventsAfter(after: number) {
      if (after < settledEnd) yield* settled.events({ after });
      yield* unsettled.filter(({ seq }) => seq > after);
    }

    const standing = Math.min(end, shared, this.#lastUnchanged(eventsAfter(certain)));
    const after = Math.max(standing, end - MOST_EVENTS_AT_ONCE);
    if (after !== this.end) this.#recent = [];
    if (standing < this.end) this.#snapshot = undefined;
    if (after < end) this.#remember(after, [...publicEvents(eventsAfter(after))]);

    const isImported = awaitsSource(pending);
    this.#provisional = isImported ? provisional(settledEnd, unsettled) : undefined;
    this.needsDriver = pending !== undefined && !isImported;
    this.#heads = heads;
    this.#head = head;
    this.end = end;
    return standing;
  }

  /** Some public events from just after seq `after`, which is before {@link end}, up to `through`. */
  read(after: number): { events: Iterable<SessionEvent>; through: number } {
    const first = this.#recent.findLastIndex((change) => change.after <= after);
    if (first >= 0) {
      const events = this.#recent.slice(first).flatMap((change) => change.events);
      return { events: events.filter(({ seq }) => seq > after), through: this.end };
    }
    let through = this.#snapshot?.through ?? 0;
    let transcript = after < through ? this.#snapshot?.transcript.deref() : undefined;
    if (!transcript) {
      transcript = readTranscript(this.#store, this.id);
      // The log may have grown since the last refresh, but only a refresh notices a rewrite.
      through = Math.min(lastSeqOf(transcript), this.end);
      this.#snapshot = { transcript: new WeakRef(transcript), through };
    }
    return { events: publicEvents(upTo(through, transcript.events({ after }))), through };
  }

  /** If a sync has put another machine's line on the branch, the last seq that the two share. */
  #sharedWith(head: Oid): number {
    const former = this.#head;
    if (!former || former === head) return Infinity;
    try {
      const base = sharedFirstParent(this.#store, head, former);
      if (base === former) return Infinity;
      return base ? readNode(this.#store, base).seq : 0;
    } catch (error) {
      // A purge has rewritten the branch, and dropped the former commits.
      if (hasCode(error, "DAMAGED")) return 0;
      throw error;
    }
  }

  /** `events` are those that now stand where the provisional ones did, and any later ones. */
  #lastUnchanged(events: Iterable<SessionEvent>): number {
    if (!this.#provisional) return this.end;
    const before = this.#provisional.digests;
    const now = provisional(0, upTo(this.end, events)).digests;
    return [...before.keys(), ...now.keys()]
      .filter((seq) => before.get(seq) !== now.get(seq))
      .reduce((last, seq) => Math.min(last, seq - 1), this.end);
  }

  #remember(after: number, events: SessionEvent[]): void {
    let room = RECENT_CHARACTERS;
    const tooOld = this.#recent.findLastIndex(({ characters }) => (room -= characters) < 0);
    this.#recent.splice(0, tooOld + 1);
    this.#recent.push({ after, events, characters: JSON.stringify(events).length });
  }
}

function provisional(after: number, events: Iterable<SessionEvent>): Provisional {
  const digests = new Map<number, string>();
  for (const event of publicEvents(events))
    digests.set(event.seq, hash("sha1", JSON.stringify(event)));
  return { after, digests };
}

function lastSeqOf({ state }: Transcript): number {
  return state.progress.next_seq - 1;
}

function* upTo(seq: number, events: Iterable<SessionEvent>): Generator<SessionEvent> {
  for (const event of events) {
    if (event.seq > seq) return;
    yield event;
  }
}
