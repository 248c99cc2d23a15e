/**
 * Indexes new sessions as they are written, which spares reading them back. This is only a head
 * start: each session is taken as of one of its commits, and an update does whatever follows.
 */

import type { LoggedEvent } from "../../sessions/events.ts";
import type { Tip } from "../../sessions/log/branch.ts";
import type { Oid } from "../../store/objects/object.ts";
import { IS_TURN, NONE } from "./passages.ts";
import { entryOf, type Entry } from "./rows.ts";
import { SegmentDraft, type Segment } from "./segments.ts";
import { textsIn } from "./texts.ts";

/** Its passages are numbered from 0. */
export interface Gathered {
  segments: Segment[];
  /** Each with its first commit. */
  sessions: { root: Oid; entry: Entry }[];
}

/** Hears of each commit of one session, from the first, with the events that it adds. */
export type Follower = (tip: Tip & { commit: Oid }, events: () => LoggedEvent[]) => void;

/** This bounds the memory that one huge conversation takes. */
const MOST_SEGMENTS = 6;

export class Gatherer {
  #draft = new SegmentDraft();
  #segments: Segment[] = [];
  readonly #latest = new Map<Follower, { root: Oid; tip: Tip; passage: number }>();
  #count = 0;

  follow(): Follower {
    let isBegun = false;
    const follower: Follower = (tip, events) => {
      const before = this.#latest.get(follower);
      const isLeft = isBegun && !before;
      isBegun = true;
      if (isLeft || tip.state.forked_from || this.#segments.length >= MOST_SEGMENTS) return;
      try {
        const passage = this.#add(before, tip, events());
        this.#latest.set(follower, { root: before?.root ?? tip.commit, tip, passage });
      } catch {
        // No write fails because of an index. The update meets the same trouble, and reports it.
        this.#clear();
      }
    };
    return follower;
  }

  /** The sessions since the last call that were `stored`, if any. None is followed any further. */
  take(stored: ReadonlySet<string>): Gathered | undefined {
    const [draft, segments] = [this.#draft, this.#segments];
    const sessions = Array.from(this.#latest.values(), ({ root, tip, passage }) => ({
      root,
      entry: entryOf(tip.state, tip.commit ?? "", passage),
    })).filter(({ entry }) => stored.has(entry.id));
    this.#clear();
    if (sessions.length === 0) return undefined;
    if (!draft.isEmpty) segments.push(draft.finish());
    return { segments, sessions };
  }

  #add(
    before: { tip: Tip; passage: number } | undefined,
    { commit, state }: Parameters<Follower>[0],
    events: LoggedEvent[],
  ): number {
    const passage = {
      parent: before?.passage ?? NONE,
      commit,
      first: before?.tip.state.progress.next_seq ?? 1,
      last: state.progress.next_seq - 1,
      flags: events.at(-1)?.type === "turn_settled" ? IS_TURN : 0,
    };
    this.#draft.add(passage, textsIn(events));
    if (this.#draft.isFull) {
      this.#segments.push(this.#draft.finish());
      this.#draft = new SegmentDraft();
    }
    return this.#count++;
  }

  #clear(): void {
    this.#draft = new SegmentDraft();
    this.#segments = [];
    this.#latest.clear();
    this.#count = 0;
  }
}
