import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import { ReverieError } from "../base/errors.ts";
import type { SessionEvent } from "./events.ts";
import type { Feed } from "./follow-feed.ts";

export interface FollowOptions {
  /** The last seq that the caller has. By default 0, which gives the whole log. */
  after?: number | undefined;
  /** Aborting it ends the iteration, without an error. */
  signal?: AbortSignal | undefined;
  /**
   * Called if events that were given already have been replaced: those of a pending imported turn,
   * or of a line that a sync made a fork. Those after seq `after` are void, and the events go on from
   * there. Without it, that ends the iteration with `CONFLICT`.
   */
  onRewrite?: ((after: number) => void) | undefined;
}

/** What a follower needs of whoever looks at the store. */
export interface Lookout {
  /** Brings the feed up to date now. */
  check(): void;
  leave(): void;
}

/** A reader that never waits for anything must still let the rest of the process run. */
const EVENTS_BETWEEN_PAUSES = 256;

/** One reader's place in a session's log. It queues nothing, however far behind the reader is. */
export class Follower {
  readonly #feed: Feed;
  readonly #lookout: Lookout;
  readonly #options: FollowOptions;
  /** Every event up to this seq has been given, or is private. */
  #position: number;
  #lastGiven: number;
  /** The last seq that stands, if the log was rewritten since the follower last looked. */
  #rewrittenAfter = Infinity;
  #ending: { error?: Error } | undefined;
  #isFinishing = false;
  #wake: (() => void) | undefined;

  constructor(feed: Feed, lookout: Lookout, options: FollowOptions) {
    this.#feed = feed;
    this.#lookout = lookout;
    this.#options = options;
    this.#position = this.#lastGiven = options.after ?? 0;
  }

  get sessionId(): string {
    return this.#feed.id;
  }

  /** The last seq in the log at this very moment. It never throws. */
  latestSeq(): number {
    if (!this.#ending) this.#lookout.check();
    return this.#feed.end;
  }

  /** Call it once. `onCaughtUp` is told the last seq in the log whenever nothing is left to give. */
  async *events(onCaughtUp?: (seq: number) => void): AsyncGenerator<SessionEvent, void> {
    const { signal } = this.#options;
    const stop = () => this.stop();
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    try {
      while (!this.#ending) {
        if (this.#rewrittenAfter < Infinity) this.#goBack();
        else if (this.#position < this.#feed.end) yield* this.#nextStretch();
        else {
          const changed = new Promise<void>((resolve) => (this.#wake = resolve));
          onCaughtUp?.(this.#position);
          if (this.#isFinishing) stop();
          await changed;
        }
      }
      if (this.#ending.error) throw this.#ending.error;
    } finally {
      signal?.removeEventListener("abort", stop);
      stop();
    }
  }

  /** Ends the events once all that is in the log has been given. */
  finish(): void {
    this.#isFinishing = true;
    this.latestSeq();
    this.#wake?.();
  }

  /** Ends the events, by throwing `error` if there is one. Only the first call counts. */
  stop(error?: Error): void {
    if (this.#ending) return;
    this.#ending = error ? { error } : {};
    this.#lookout.leave();
    this.#wake?.();
  }

  /** Notes that the feed has changed, and that it was rewritten after a seq if that is given. */
  notify(rewrittenAfter = Infinity): void {
    this.#rewrittenAfter = Math.min(this.#rewrittenAfter, rewrittenAfter);
    this.#wake?.();
  }

  get #isDisturbed(): boolean {
    return this.#ending !== undefined || this.#rewrittenAfter < Infinity;
  }

  async *#nextStretch(): AsyncGenerator<SessionEvent, void> {
    const { events, through } = this.#feed.read(this.#position);
    let count = 0;
    for (const event of events) {
      this.#position = this.#lastGiven = event.seq;
      yield event;
      if (++count % EVENTS_BETWEEN_PAUSES === 0) await nextTurnOfLoop();
      if (this.#isDisturbed) return;
    }
    // A log that ends sooner than the feed does has been rewritten, which a check will find.
    if (through <= this.#position && count === 0) this.#lookout.check();
    else this.#position = through;
  }

  #goBack(): void {
    const after = this.#rewrittenAfter;
    this.#rewrittenAfter = Infinity;
    this.#position = Math.min(this.#position, after);
    if (this.#lastGiven <= after) return;
    this.#lastGiven = after;
    if (!this.#options.onRewrite) {
      throw new ReverieError(
        "CONFLICT",
        `An import, a sync or a purge replaced the events after seq ${after}.`,
        {
          hint: "Discard those, and follow the session again from that seq.",
          details: { after },
        },
      );
    }
    this.#options.onRewrite(after);
  }
}
