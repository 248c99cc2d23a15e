import { hasCode } from "../base/errors.ts";
import { ulid } from "../base/ids.ts";
import { oneLine } from "../base/text.ts";
import { changeCard } from "../sessions/cards.ts";
import { startSession } from "../sessions/drivers.ts";
import type { Place } from "../sessions/events.ts";
import { readTip } from "../sessions/log/branch.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import { LABEL_LIMIT, NO_SETTINGS } from "../sessions/state.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import { firstParents, writeCommit } from "../store/objects/commit.ts";
import { parseStored } from "../store/objects/json.ts";
import { checkHostable, type Oid } from "../store/objects/object.ts";
import { editTree } from "../store/objects/tree.ts";
import type { Host } from "./host.ts";
import { Mirror, type Conversation, type MirrorChange } from "./mirror.ts";
import { Packer } from "./packed.ts";
import { SessionWriter } from "./session-writer.ts";

/** What a framework has stored, as it follows from its changes. */
export interface State<Change> {
  apply(change: Change): void;
}

export interface Decision<Change> {
  subject: string;
  change: Change;
  /** The messages after the change, if the session is to show them. */
  conversation?: Conversation | undefined;
}

/** Runs within the transaction, on the latest state, which it must leave as it is. */
type Decide<S, Change> = (state: S, packer: Packer, mirror: Mirror) => Decision<Change> | undefined;

/** What a commit holds. One with an `id` starts the thread, and nothing before it counts. */
interface Step<Change> {
  id?: string | undefined;
  /** A sync made the thread a fork with this id. Its session stays with the id that it had. */
  renamed?: string;
  change?: Change;
  mirror?: MirrorChange | undefined;
}

/**
 * What a framework keeps under one id: a branch with a commit for each change. Each call first
 * applies the commits that are new, whoever wrote them, and holds nothing once it has returned.
 */
export class Thread<S extends State<Change>, Change> {
  readonly #host: Host;
  readonly #ref: string;
  readonly #blank: () => S;
  #head: Oid | undefined;
  #id: string | undefined;
  #state: S;
  #mirror = new Mirror();

  constructor(host: Host, ref: string, blank: () => S) {
    this.#host = host;
    this.#ref = ref;
    this.#blank = blank;
    this.#state = blank();
  }

  /** `id` is absent until the first write. */
  read(reader: RefReader = this.#host.store): { id: string | undefined; state: S; mirror: Mirror } {
    const head = reader.ref(this.#ref);
    const steps: Step<Change>[] = [];
    let isAnew = true;
    for (const [oid, { attachment = [] }] of firstParents(
      reader,
      head === this.#head ? undefined : head,
    )) {
      if (oid === this.#head) isAnew = false;
      else steps.push(parseStored(Buffer.concat(attachment)) as Step<Change>);
      if (!isAnew || steps.at(-1)?.id !== undefined) break;
    }
    if (isAnew && head !== this.#head) {
      [this.#id, this.#state, this.#mirror] = [undefined, this.#blank(), new Mirror()];
    }
    for (const { id, renamed, change, mirror } of steps.reverse()) {
      this.#id = renamed ?? this.#id ?? id;
      if (renamed !== undefined) this.#mirror = new Mirror();
      if (change) this.#state.apply(change);
      if (mirror) this.#mirror.apply(mirror);
    }
    this.#head = head;
    return { id: this.#id, state: this.#state, mirror: this.#mirror };
  }

  /** Makes a change that the session has no part in. */
  write(id: string, decide: Decide<S, Change>): Promise<void> {
    return this.#host.store.transact((draft) => this.#commit(draft, id, decide));
  }

  /**
   * Makes a change and shows it in the session, both or neither. While someone drives the session
   * it makes only the change, and a later call brings the session up to date.
   */
  writeAndShow(id: string, decide: Decide<S, Change>): Promise<void> {
    const { store, ownership } = this.#host;
    return this.#host.inOrder(async () => {
      for (let isDone = false; !isDone;) {
        const session = this.read().mirror.sessionIn(store);
        const target = session ?? (await this.#host.place());
        const attempt = () =>
          store.transact((draft) => {
            // Another process may have started the session, or deleted the thread.
            if (this.read(draft).mirror.sessionIn(draft) !== session) return false;
            this.#commit(draft, id, decide, target);
            return true;
          });
        try {
          isDone = await (session ? ownership.whileIdle(session, attempt) : attempt());
        } catch (error) {
          if (!hasCode(error, "SESSION_DRIVEN")) throw error;
          return this.write(id, decide);
        }
      }
    });
  }

  /** Starts the thread again from nothing, and removes its session from lists. */
  delete(): Promise<void> {
    const { store } = this.#host;
    return this.#host.inOrder(() =>
      store.transact((draft) => {
        const { id, mirror } = this.read(draft);
        if (id === undefined) return;
        this.#append(draft, "Delete the thread", { id }, []);
        const session = mirror.sessionIn(draft);
        const head = session && draft.ref(SESSION_REFS + session);
        if (!head) return;
        const { state } = readTip(draft, head);
        changeCard(
          draft,
          state,
          { removed: true },
          { subject: `Remove ${state.handle}`, time: store.now() },
        );
      }),
    );
  }

  /** `target` is the session to show it in, or the place to start that session in. */
  #commit(draft: Draft, id: string, decide: Decide<S, Change>, target?: string | Place): void {
    const packer = new Packer(draft);
    const { state, mirror } = this.read(draft);
    const decision = decide(state, packer, mirror);
    if (!decision) return;
    const { subject, change, conversation } = decision;
    const step: Step<Change> = { id: this.#id === undefined ? id : undefined, change };
    if (target && conversation && mirror.isBehind(conversation)) {
      const session = typeof target === "string" ? target : this.#startSession(draft, id, target);
      const { store } = this.#host;
      const writer = new SessionWriter(draft, session, store.now(), store.redactor);
      const shown = session === mirror.session ? mirror : new Mirror();
      step.mirror = { session, ...shown.catchUp(writer, conversation) };
    }
    this.#append(draft, subject, step, [...packer.blobs]);
  }

  #append(draft: Draft, subject: string, step: Step<Change>, blobs: Oid[]): void {
    const commit = writeCommit(draft, {
      tree: editTree(
        draft,
        undefined,
        blobs.map((blob) => [blob, blob]),
      ),
      parents: this.#head ? [this.#head] : [],
      time: this.#host.store.now(),
      subject,
      trailers: { Framework: this.#host.framework },
      attachment: [checkHostable(Buffer.from(`${JSON.stringify(step)}\n`), "One step of a thread")],
    });
    draft.update(this.#ref, { from: this.#head, to: commit });
  }

  #startSession(draft: Draft, threadId: string, place: Place): string {
    const now = this.#host.store.now();
    const label = oneLine(this.#host.store.redactor.text(threadId), LABEL_LIMIT);
    const origin = {
      label,
      named: label !== "",
      source: "import",
      imported_from: this.#host.framework,
      mode: "solo",
      settings: NO_SETTINGS,
      parent: null,
      key: null,
    } as const;
    return startSession(draft, { id: `ses_${ulid(now)}`, origin, topic: label, place, now }).state
      .id;
  }
}
