import { hasCode } from "../base/errors.ts";
import { ulid } from "../base/ids.ts";
import type { Projects } from "../projects/projects.ts";
import type { Draft } from "../store/draft.ts";
import { storeClosed, type Store } from "../store/store.ts";
import { recoverRestore } from "../workspace/intent.ts";
import { tick } from "./counter.ts";
import type { Place } from "./events.ts";
import { commitEntries, type Tip } from "./log/branch.ts";
import { readActiveTranscript, readTranscript } from "./lookup.ts";
import { makeHandle, SESSION_REFS } from "./names.ts";
import type { Ownership } from "./ownership.ts";
import { placeOf, restorePlace } from "./place.ts";
import { Recorder } from "./recorder.ts";
import { Session } from "./session.ts";
import { noProgress, type SessionState, type Source } from "./state.ts";
import type { Transcript } from "./transcript.ts";

/** What a new session's creator decides. */
export type Origin = Pick<
  SessionState,
  "label" | "named" | "source" | "mode" | "settings" | "parent" | "key" | "imported_from"
>;

type Start = () => Promise<{ recorder: Recorder; place: Place }>;

/** Starts and resumes sessions, and keeps track of them so that all can be closed. */
export class Drivers {
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #ownership: Ownership;
  /** Including those that are still being taken. */
  readonly #sessions = new Set<Promise<Session>>();
  #isClosed = false;

  constructor(store: Store, projects: Projects, ownership: Ownership) {
    this.#store = store;
    this.#projects = projects;
    this.#ownership = ownership;
  }

  /** `topic` gives the words of the handle. */
  async create(origin: Origin, topic: string, cwd: string): Promise<Session> {
    const place = placeOf(await this.#projects.register(cwd));
    const driven = isPersonOrScript(origin.source);
    const now = this.#store.now();
    const id = `ses_${ulid(now)}`;

    return this.#drive(id, async () => {
      const start = { id, origin, topic, place, now };
      const tip = await this.#store.transact((draft) => startSession(draft, start));
      return { recorder: new Recorder(this.#store, tip, driven), place };
    });
  }

  /** `by` is who resumes it, and `here` is where it carries on if its own folder is gone. */
  resume(id: string, by: Source, here: string): Promise<Session> {
    // Asked before taking the session too, so that an unknown id leaves no trace in the store.
    readActiveTranscript(this.#store, id);
    return this.#drive(id, async () => {
      await recoverRestore(this.#store);
      const { tip, pending } = readActiveTranscript(this.#store, id);
      const recorder = new Recorder(this.#store, tip, isPersonOrScript(by));
      if (pending) await recorder.recover(pending);
      return { recorder, place: await restorePlace(this.#projects, recorder.state.place, here) };
    });
  }

  /** Settles the session's turn in progress if it has no driver, and gives the session as it then is. */
  async settleAbandoned(id: string): Promise<Transcript> {
    try {
      await this.#ownership.whileIdle(id, async () => {
        const { tip, pending } = readTranscript(this.#store, id);
        if (pending) await new Recorder(this.#store, tip, false).recover(pending);
      });
    } catch (error) {
      // Reading goes ahead all the same.
      if (!hasCode(error, "SESSION_DRIVEN", "READ_ONLY", "DISK_FULL", "BUSY")) throw error;
    }
    return readTranscript(this.#store, id);
  }

  async closeAll(): Promise<void> {
    this.#isClosed = true;
    // A session that could not be taken is its caller's to hear of.
    const closing = [...this.#sessions].map((taking) =>
      taking.then(
        (session) => session.close(),
        () => undefined,
      ),
    );
    for (const outcome of await Promise.allSettled(closing)) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
  }

  #drive(id: string, start: Start): Promise<Session> {
    if (this.#isClosed) throw storeClosed();
    const forget = () => this.#sessions.delete(taking);
    const taking: Promise<Session> = this.#take(id, start, forget);
    this.#sessions.add(taking);
    taking.catch(forget);
    return taking;
  }

  async #take(id: string, start: Start, onRelease: () => void): Promise<Session> {
    const lease = await this.#ownership.take(id);
    try {
      const { recorder, place } = await start();
      const release = () => lease.release().finally(onRelease);
      return new Session(this.#store, recorder, { ...lease, release }, place);
    } catch (error) {
      await lease.release();
      throw error;
    }
  }
}

/** Writes a session's first commit, and starts its branch. */
export function startSession(
  draft: Draft,
  {
    id,
    origin,
    topic,
    place,
    now,
  }: { id: string; origin: Origin; topic: string; place: Place; now: number },
): Tip {
  const { order, handles, home } = tick(draft, now, 1);
  const handle = makeHandle(topic, handles);
  const created_at = new Date(now).toISOString();
  const progress = { ...noProgress(created_at, order), driven: isPersonOrScript(origin.source) };
  const { project } = place;
  const state = {
    ...origin,
    id,
    handle,
    project,
    forked_from: null,
    created_at,
    place,
    home,
    progress,
  };
  const empty = { commit: undefined, tree: undefined, state };
  const first = commitEntries(draft, empty, [], { subject: `Start ${handle}` });
  draft.update(SESSION_REFS + id, { from: undefined, to: first.commit });
  return first;
}

function isPersonOrScript(source: Source): boolean {
  return source === "user" || source === "cli";
}
