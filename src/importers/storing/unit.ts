import { transcriptAt } from "../../sessions/lookup.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import type { RefReader } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Batch } from "./batch.ts";

export type Outcome = "imported" | "updated" | "unchanged";

export interface Heads {
  readonly head: Oid | undefined;
  readonly pending: Oid | undefined;
}

/** The change that one conversation makes to the store, and what it takes the store to hold. */
export class Unit {
  readonly batch: Batch;
  /** The refs of each of the conversation's sessions, as they were found. */
  readonly seen = new Map<string, Heads>();
  readonly outcomes = new Map<string, Outcome>();
  lineage: { key: string; before: readonly string[]; after: readonly string[] } | undefined;
  /** From this time on the same source may give another result, as when a turn stops waiting. */
  holdsUntil = Infinity;
  /** What was left out because it was purged. */
  purged: "session" | "text" | undefined;
  readonly #moved = new Map<string, Heads>();
  /** For each session that this unit changes, whether it leaves a turn pending. */
  readonly #leavesPending = new Map<string, boolean>();
  readonly #reader: RefReader;

  constructor(batch: Batch) {
    this.batch = batch;
    this.#reader = { read: (oid) => batch.bulk.read(oid), ref: (name) => batch.store.ref(name) };
  }

  get moves(): { id: string; from: Heads; to: Heads }[] {
    return [...this.#moved].map(([id, to]) => ({ id, from: this.#found(id), to }));
  }

  headsOf(id: string): Heads {
    return this.#moved.get(id) ?? this.#found(id);
  }

  isPending(id: string): boolean {
    return this.#leavesPending.get(id) ?? this.#found(id).pending !== undefined;
  }

  /** One of the conversation's sessions, if it exists, as this unit has left it so far. */
  open(id: string): Transcript | undefined {
    const { head, pending } = this.#moved.get(id) ?? this.batch.headsOf(id);
    if (!head) return undefined;
    if (!this.outcomes.has(id)) {
      this.seen.set(id, { head, pending });
      this.outcomes.set(id, "unchanged");
    }
    return transcriptAt(this.#reader, id, head, pending);
  }

  /** Any session, which this unit is free to build on but not to move. */
  peek(id: string): Transcript | undefined {
    const { head, pending } = this.batch.headsOf(id);
    return head ? transcriptAt(this.#reader, id, head, pending) : undefined;
  }

  /** A session that was not opened before must not exist. */
  move(id: string, to: Heads): void {
    const { head, pending } = this.headsOf(id);
    if (to.head === head && to.pending === pending) return;
    this.seen.set(id, this.#found(id));
    this.#moved.set(id, to);
    this.foresee(id, to.pending !== undefined);
  }

  /** Reports session `id` as changed without changing it, as a dry run does. */
  foresee(id: string, leavesPending = false): void {
    this.#leavesPending.set(id, leavesPending);
    this.outcomes.set(id, this.#found(id).head ? "updated" : "imported");
  }

  #found(id: string): Heads {
    return this.seen.get(id) ?? { head: undefined, pending: undefined };
  }
}
