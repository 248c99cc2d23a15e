import { ReverieError } from "../base/errors.ts";
import type { EventBody, SessionEvent, Settlement } from "./events.ts";
import type { Recorder } from "./recorder.ts";
import { withNode, type SettledTurn } from "./transcript.ts";
import { parseMessage, type NewMessage } from "./validation.ts";

/** Runs a session's writes one after another, in the order of the calls. */
export type InOrder = <T>(write: () => Promise<T>) => Promise<T>;

/** A turn in progress. Whatever a call adds is durable when its promise resolves. */
export class OpenTurn {
  readonly open = true;
  readonly turn_id: string;
  readonly #recorder: Recorder;
  readonly #inOrder: InOrder;
  /** Whether anything but the prompt was given, which proves that the turn was acted on. */
  #answered = false;
  #dispatched = true;
  #settled: SettledTurn | undefined;
  #abandoned = false;

  /** @internal */
  constructor(turnId: string, recorder: Recorder, inOrder: InOrder) {
    this.turn_id = turnId;
    this.#recorder = recorder;
    this.#inOrder = inOrder;
  }

  get isSettled(): boolean {
    return this.#settled !== undefined;
  }

  /** @internal Whether it is open only because its interruption could not be written. */
  get isAbandoned(): boolean {
    return this.#abandoned;
  }

  /** Records messages: all of them, or none if the call fails. */
  async append(...messages: NewMessage[]): Promise<void> {
    await this.note(this.#bodies(messages));
  }

  /** @internal As {@link append}, for any events but a settlement. Returns them as recorded. */
  note(bodies: EventBody[]): Promise<SessionEvent[]> {
    return this.#inOrder(async () => {
      this.#requireOpen();
      const entries = await this.#recorder.append(bodies, true);
      this.#answered = true;
      return entries.map(({ event }) => withNode(event, undefined));
    });
  }

  /**
   * A turn counts as dispatched from its start, so that a crash never leads to its work being done
   * twice. Pass `false` once you know that no model or tool has acted on it, and `true` again
   * before one may. A turn that is interrupted while `false` can be submitted again.
   */
  setDispatched(dispatched: boolean): Promise<void> {
    return this.#inOrder(async () => {
      this.#requireOpen();
      if (this.#answered || dispatched === this.#dispatched) return;
      await this.#recorder.append([], dispatched);
      this.#dispatched = dispatched;
    });
  }

  /** Ends the turn as answered. Its last messages and its settlement are durable together. */
  complete(...messages: NewMessage[]): Promise<SettledTurn> {
    return this.#settle("completed", messages);
  }

  /** @internal As {@link complete}, with `closing` events that hold only if the turn completes. */
  completeWith(last: NewMessage, closing: EventBody[]): Promise<SettledTurn> {
    return this.#settle("completed", [last], { closing });
  }

  /** Ends the turn without an answer. If it has ended already, that result stands. */
  interrupt(...messages: NewMessage[]): Promise<SettledTurn> {
    return this.#settle("interrupted", messages);
  }

  /** As {@link interrupt}, for a prompt that no model can take. Later contexts leave it out. */
  reject(): Promise<SettledTurn> {
    return this.#settle("interrupted", [], { isRejected: true });
  }

  async #settle(
    settlement: Settlement,
    messages: NewMessage[],
    { isRejected = false, closing = [] }: { isRejected?: boolean; closing?: EventBody[] } = {},
  ): Promise<SettledTurn> {
    // The answer comes last, so that a fork at its seq takes the turn whole.
    const bodies = [...closing, ...this.#bodies(messages)];
    return this.#inOrder(async () => {
      if (this.#settled && settlement === "interrupted") return this.#settled;
      this.#requireOpen();
      // Messages prove that the turn was acted on, even if writing them fails.
      this.#answered ||= bodies.length > 0;
      const dispatched = this.#dispatched || this.#answered || settlement === "completed";
      const ending = {
        turn_id: this.turn_id,
        settlement,
        dispatched,
        ...(isRejected && !this.#answered && { rejected: true as const }),
      };
      try {
        return (this.#settled = await this.#recorder.settle(bodies, ending));
      } finally {
        this.#abandoned = !this.#settled && settlement === "interrupted";
      }
    });
  }

  #bodies(messages: NewMessage[]): EventBody[] {
    return messages.map((message) => ({
      type: "message",
      turn_id: this.turn_id,
      ...parseMessage(message),
    }));
  }

  #requireOpen(): void {
    if (!this.#settled) return;
    throw new ReverieError(
      "CLOSED",
      `The turn has already settled as ${this.#settled.settlement}.`,
      {
        hint: "Submit a new prompt to start another.",
      },
    );
  }
}
