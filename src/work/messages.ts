import { ReverieError } from "../base/errors.ts";
import { shortId } from "../base/ids.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import type { PermissionMode, Sender } from "../sessions/events.ts";
import {
  addToInbox,
  countInbox,
  readInbox,
  removeFromInbox,
  type WaitingMessage,
} from "../sessions/inbox.ts";
import { readCard } from "../sessions/cards.ts";
import { readActiveTranscript, readTranscript } from "../sessions/lookup.ts";
import { drivenSessions } from "../sessions/ownership.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { Store } from "../store/store.ts";

export interface SendOptions {
  /** The session that it comes from. Without one, it comes from the shell. */
  from?: string | undefined;
  /** It is held back while the recipient runs in a permission mode above this. */
  clearance?: PermissionMode | undefined;
}

export interface SentMessage extends WaitingMessage {
  to: { session: string; handle: string };
  /** Whether a process has the recipient open. If none has, the message waits for a resume. */
  driven: boolean;
}

const MOST_WAITING = 100;

/** Messages to sessions, which need not be driven here. Sessions are named by any selector. */
export class Messages {
  readonly #store: Store;
  readonly #sessions: Sessions;

  /** @internal */
  constructor(store: Store, sessions: Sessions) {
    this.#store = store;
    this.#sessions = sessions;
  }

  /** Queues `text` for the recipient's next step. It is durable on return, and starts no turn. */
  async send(to: string, text: string, options: SendOptions = {}): Promise<SentMessage> {
    const store = this.#store;
    checkMessage(text);
    const { state } = readActiveTranscript(store, await this.#sessions.resolve(to));
    const { id: session, handle } = state;
    const from: Sender = options.from === undefined ? null : await this.#address(options.from);
    if (from?.session === session) {
      throw new ReverieError("INVALID_INPUT", "A session cannot send a message to itself.", {
        hint: "Name another session.",
      });
    }

    const sent_at = new Date(store.now()).toISOString();
    const { clearance = "allow-all" } = options;
    const message = {
      id: shortId("msg"),
      from,
      text: this.#store.redactor.text(text),
      sent_at,
      clearance,
    };
    await store.transact((draft) => {
      if (readCard(draft, state).removed) throw removed(handle);
      if (countInbox(draft, session) >= MOST_WAITING) throw full(handle);
      addToInbox(draft, session, message);
    });
    const driven = (await drivenSessions(store)).includes(session);
    return { ...message, to: { session, handle }, driven };
  }

  /** What has not been delivered yet, oldest first. */
  async waiting(session: string): Promise<WaitingMessage[]> {
    return readInbox(this.#store, (await this.#address(session)).session);
  }

  /** Lets the waiting messages through in any permission mode, and returns them. */
  release(session: string): Promise<WaitingMessage[]> {
    return this.#replace(session, (message) => ({ ...message, clearance: "allow-all" }));
  }

  /** Drops the waiting messages, and returns them. */
  discard(session: string): Promise<WaitingMessage[]> {
    return this.#replace(session, () => undefined);
  }

  async #replace(selector: string, by: (message: WaitingMessage) => WaitingMessage | undefined) {
    const { session } = await this.#address(selector);
    return this.#store.transact((draft) => {
      const messages = readInbox(draft, session);
      removeFromInbox(draft, session, messages);
      return messages.map((message) => {
        const after = by(message);
        if (after) addToInbox(draft, session, after);
        return after ?? message;
      });
    });
  }

  async #address(selector: string): Promise<NonNullable<Sender>> {
    const { id, handle } = readTranscript(
      this.#store,
      await this.#sessions.resolve(selector),
    ).state;
    return { session: id, handle };
  }
}

export function checkMessage(text: unknown): void {
  if (typeof text !== "string" || !/[^\s\p{Cc}]/u.test(text))
    throw new ReverieError("INVALID_INPUT", "The message is empty.", {
      hint: "Give it some text.",
    });
  if (Buffer.byteLength(text) <= LARGEST.message) return;
  throw new ReverieError("TOO_LARGE", `A message is limited to ${shownLimit("message")}.`, {
    hint: "Put the rest in a file, and name that.",
  });
}

function full(handle: string): ReverieError {
  return new ReverieError("BUSY", `${MOST_WAITING} messages are waiting for ${handle} already.`, {
    hint: `Its next turns take them. \`reverie sessions inbox ${handle}\` shows them.`,
  });
}

function removed(handle: string): ReverieError {
  return new ReverieError("SESSION_REMOVED", `Session ${handle} was removed just now.`, {
    hint: "Nothing was sent.",
  });
}
