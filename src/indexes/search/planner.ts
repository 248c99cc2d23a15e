/** Finds what the index lacks, and deals it out in slices. */

import { basename } from "node:path/posix";
import { hasCode, messageOf } from "../../base/errors.ts";
import { nodesOf, readTip, type Node } from "../../sessions/log/branch.ts";
import { findTranscript } from "../../sessions/lookup.ts";
import { isSessionId, PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import type { SessionState } from "../../sessions/state.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { RefSnapshot } from "../../store/refs/ref-snapshot.ts";
import type { Store } from "../../store/store.ts";
import { commitOf, countOf, FLAGS, IS_COPY, IS_PENDING, IS_TURN } from "./passages.ts";
import { LAST_SEQ, livePassages, NONE, WIDTH, type Passages } from "./passages.ts";
import { entryOf, type Entry } from "./rows.ts";
import type { Job, NewPassage } from "./segments.ts";

/** Slices must be stored in the order of their making, since each numbers on from the last. */
export interface Slice {
  jobs: Job[];
  /** What becomes of each session. `undefined` takes it out. */
  entries: Map<string, Entry | undefined>;
  /** How many sessions it completes. */
  finished: number;
}

/** By id, the sessions that cannot be read, and why. They are left out, and hide no other. */
export type Unreadable = Map<string, string>;

/** What is left to deal out of one session: its commits, newest first, after the passage `tip`. */
interface Backlog {
  readonly transcript: Transcript;
  readonly fresh: (Omit<Node, "parent"> & { copied: number })[];
  tip: number;
  /** The last seq of that passage. */
  seq: number;
}

/** Opening a session costs about as much as indexing this many events. */
const EVENTS_FOR_A_SESSION = 5;

export class Planner {
  /** How many sessions differ from the index. */
  readonly total: number;
  readonly #store: Store;
  readonly #unreadable: Unreadable;
  readonly #waiting: string[];
  /** The last passage of each commit that is indexed or dealt out, and its last seq. */
  readonly #known = new Map<Oid, readonly [passage: number, seq: number]>();
  #count: number;
  /** A long session takes several slices. */
  #begun: Backlog | undefined;

  constructor(
    store: Store,
    snapshot: RefSnapshot,
    { entries, passages }: { entries: ReadonlyMap<string, Entry>; passages: Passages },
    unreadable: Unreadable,
  ) {
    this.#store = store;
    this.#unreadable = unreadable;
    this.#waiting = differing(snapshot, entries).reverse();
    this.total = this.#waiting.length;
    this.#count = countOf(passages);
    if (this.total === 0) return;
    const tips = Array.from(entries.values(), ({ tip }) => tip);
    livePassages(passages, tips).forEach((isLive, passage) => {
      const at = passage * WIDTH;
      if (!isLive || (passages.numbers[at + FLAGS] ?? 0) & IS_PENDING) return;
      this.#known.set(commitOf(passages, passage), [passage, passages.numbers[at + LAST_SEQ] ?? 0]);
    });
  }

  get isDone(): boolean {
    return this.#waiting.length === 0;
  }

  /** Sessions, as they are now, until they have `events` new events among them. */
  next(events: number): Slice & { events: number } {
    const entries = new Map<string, Entry | undefined>();
    const slice = { jobs: [] as Job[], entries, events: 0, finished: 0 };
    for (let id; slice.events < events && (id = this.#waiting.at(-1));) {
      entries.set(id, undefined);
      slice.events += EVENTS_FOR_A_SESSION;
      const backlog = (this.#begun ??= this.#backlogOf(id));
      if (backlog) {
        const passages = this.#take(backlog, events);
        const { transcript, fresh, tip } = backlog;
        slice.jobs.push({
          id,
          tip: transcript.tip,
          pending: transcript.pending?.events ?? [],
          passages,
        });
        for (const { first, last } of passages) slice.events += last - first + 1;
        const refs = refsOf(transcript.tip.commit, transcript.pending?.link.commit);
        // A session that is indexed only in part matches no refs, and so is taken up again.
        entries.set(id, entryOf(transcript.state, fresh.length > 0 ? "part" : refs, tip));
        if (fresh.length > 0) break;
      }
      this.#begun = undefined;
      this.#waiting.pop();
      slice.finished++;
    }
    return slice;
  }

  #backlogOf(id: string): Backlog | undefined {
    try {
      const transcript = this.#unreadable.has(id) ? undefined : findTranscript(this.#store, id);
      if (!transcript) return undefined;
      const { state } = transcript;
      const fresh: Backlog["fresh"] = [];
      for (const { oid, seq, isTurn } of nodesOf(this.#store, transcript.tip.commit)) {
        const known = this.#known.get(oid);
        if (known) return { transcript, fresh, tip: known[0], seq: known[1] };
        // The commit's own state decides, so that it is the same whichever session leads here.
        const author = state.forked_from ? readTip(this.#store, oid).state : state;
        fresh.push({ oid, seq, isTurn, copied: copiedUpTo(author) });
      }
      return { transcript, fresh, tip: NONE, seq: 0 };
    } catch (error) {
      if (!hasCode(error, "DAMAGED")) throw error;
      this.#unreadable.set(id, messageOf(error));
      return undefined;
    }
  }

  /** Numbers the oldest commits of `backlog`, until they have `events` events. */
  #take(backlog: Backlog, events: number): NewPassage[] {
    const { transcript, fresh } = backlog;
    const passages: NewPassage[] = [];
    const add = (commit: Oid, last: number, flags: number, copied: number) => {
      if (copied > backlog.seq) add(commit, Math.min(copied, last), flags | IS_COPY, 0);
      passages.push({ parent: backlog.tip, commit, first: backlog.seq + 1, last, flags });
      [backlog.tip, backlog.seq] = [this.#count++, last];
    };
    for (let node, end = backlog.seq + events; backlog.seq < end && (node = fresh.pop());) {
      add(node.oid, node.seq, node.isTurn ? IS_TURN : 0, node.copied);
      this.#known.set(node.oid, [backlog.tip, backlog.seq]);
    }
    const { pending, state } = transcript;
    if (pending?.link.commit && fresh.length === 0)
      add(pending.link.commit, state.progress.next_seq - 1, IS_PENDING, copiedUpTo(state));
    return passages;
  }
}

function copiedUpTo({ forked_from }: SessionState): number {
  return forked_from?.seq ?? 0;
}

function differing(snapshot: RefSnapshot, entries: ReadonlyMap<string, Entry>): string[] {
  const [heads, pending] = [snapshot.list(SESSION_REFS), snapshot.list(PENDING_REFS)];
  const present = [...heads.keys()].map((name) => basename(name)).filter(isSessionId);
  return [...new Set([...entries.keys(), ...present])].filter(
    (id) =>
      entries.get(id)?.refs !==
      refsOf(heads.get(SESSION_REFS + id), pending.get(PENDING_REFS + id)),
  );
}

function refsOf(head = "", pending = ""): string {
  return head + pending;
}
