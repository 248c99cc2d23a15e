import { hash } from "node:crypto";
import { ulid } from "../base/ids.ts";
import { firstPage, pageSize, type Page, type PageOptions } from "../base/page.ts";
import type { Projects } from "../projects/projects.ts";
import type { Store } from "../store/store.ts";
import { tick } from "./counter.ts";
import type { Mode, Place, Settings } from "./events.ts";
import { exportText, type ExportFormat } from "./export/export.ts";
import { findByName, findBySelector, findLatest } from "./finder.ts";
import { writeFork, type ForkOptions } from "./fork.ts";
import { relabel, setRemoved } from "./labels.ts";
import { commitEntries, type Tip } from "./log/branch.ts";
import { readActiveTranscript, readTranscript } from "./lookup.ts";
import { isSessionId, makeHandle, SESSION_REFS } from "./names.ts";
import { Ownership } from "./ownership.ts";
import { placeOf, restorePlace } from "./place.ts";
import { Recorder } from "./recorder.ts";
import { Session } from "./session.ts";
import { NO_SETTINGS, noProgress, type SessionState, type Source } from "./state.ts";
import { listingOf, type Listing, type SessionIndex, type SessionSummary } from "./summary.ts";
import type { Transcript } from "./transcript.ts";
import { parseLabel, parseMode, parseSettings, parseSource } from "./validation.ts";

export interface CreateOptions {
  /** The session's working directory, which decides its project. By default the library's `cwd`. */
  cwd?: string | undefined;
  /** Without one, the first prompt becomes the label. */
  label?: string | undefined;
  /** Words to make the handle from when there is no label, such as the first prompt. */
  topic?: string | undefined;
  /** `user` unless given. */
  source?: Source | undefined;
  /** The session whose agent starts this one. Lists show such children only on request. */
  parent?: string | undefined;
  mode?: Mode | undefined;
  settings?: Partial<Settings> | undefined;
}

export interface ListOptions extends PageOptions {
  /** Every project's sessions, not only this one's. */
  all?: boolean | undefined;
  /** The removed sessions in place of the others. */
  removed?: boolean | undefined;
  /** Child sessions too. */
  children?: boolean | undefined;
}

/**
 * The sessions of a store. A `selector` is an id, a handle, or a unique label or prefix of a label
 * or id. "This project" is the one that holds the library's `cwd`.
 */
export class Sessions {
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #index: SessionIndex;
  readonly #cwd: string;
  readonly #ownership: Ownership;
  readonly #driven = new Set<Session>();

  /** @internal */
  constructor(store: Store, projects: Projects, index: SessionIndex, cwd: string) {
    this.#store = store;
    this.#projects = projects;
    this.#index = index;
    this.#cwd = cwd;
    this.#ownership = new Ownership(store);
  }

  /** Starts a session and drives it. */
  async create(options: CreateOptions = {}): Promise<Session> {
    const label = options.label === undefined ? "" : parseLabel(options.label);
    const chosen = {
      label,
      named: label !== "",
      source: parseSource(options.source ?? "user"),
      mode: parseMode(options.mode ?? "solo"),
      settings: { ...NO_SETTINGS, ...parseSettings(options.settings ?? {}) },
      parent: options.parent === undefined ? null : (await this.read(options.parent)).state.id,
    };
    const driven = isPersonOrScript(chosen.source);
    const place = placeOf(await this.#projects.register(options.cwd ?? this.#cwd));
    const now = this.#store.now();
    const id = `ses_${ulid(now)}`;

    return this.#drive(id, async () => {
      const tip = await this.#store.transact((draft): Tip => {
        const { order, handles, home } = tick(draft, now, 1);
        const created_at = new Date(now).toISOString();
        const state: SessionState = {
          ...chosen,
          id,
          handle: makeHandle(label || (options.topic ?? ""), handles),
          project: place.project,
          forked_from: null,
          created_at,
          place,
          home,
          progress: { ...noProgress(created_at, order), driven },
        };
        const empty = { commit: undefined, tree: undefined, state };
        const first = commitEntries(draft, empty, [], { subject: `Start ${state.handle}` });
        draft.update(SESSION_REFS + id, { from: undefined, to: first.commit });
        return first;
      });
      return { recorder: new Recorder(this.#store, tip, driven), place };
    });
  }

  /**
   * Drives a session again, or throws `SESSION_DRIVEN` if someone else does. A turn that its last
   * driver left in progress settles as interrupted.
   */
  async resume(selector: string): Promise<Session> {
    return this.#resume(await this.resolve(selector), true);
  }

  /** Drives this project's session called exactly `name`, starting it if there is none. */
  async open(name: string, options: Omit<CreateOptions, "label" | "cwd"> = {}): Promise<Session> {
    const label = parseLabel(name);
    // Without the lock, two processes could each find none and each start one.
    return this.#store.withLock(`name-${hash("sha1", label).slice(0, 1)}`, async () => {
      const id = await this.named(label);
      if (id === undefined) return this.create({ ...options, label });
      return this.#resume(id, isPersonOrScript(parseSource(options.source ?? "user")));
    });
  }

  /** The id of this project's session whose label, handle or id is exactly `name`. */
  named(name: string): Promise<string | undefined> {
    return findByName(this.#index, parseLabel(name), this.#family());
  }

  /** The id of the latest session that a person or script drove in this checkout, else project. */
  latest(): Promise<string> {
    const { project, checkout } = this.#projects.locate(this.#cwd);
    return findLatest(this.#index, this.#projects.family(project), checkout);
  }

  /** The id that `selector` stands for. */
  async resolve(selector: string, { preferRemoved = false } = {}): Promise<string> {
    if (isSessionId(selector)) return selector;
    return findBySelector(this.#index, selector, { projects: this.#family(), preferRemoved });
  }

  /** This project's sessions, the most recently active first. */
  async list(options: ListOptions = {}): Promise<Page<SessionSummary>> {
    const { all = false, removed = false, children = false } = options;
    const accept = ({ summary }: Listing) =>
      summary.removed === removed && (children || summary.parent === null);
    const listings = await this.#index.recent(
      all ? undefined : this.#family(),
      accept,
      pageSize(options) + 1,
    );
    const { items, more } = firstPage(listings, options);
    const presenceOf = await this.#ownership.presence();
    for (const { summary } of items) summary.presence = presenceOf(summary.id);
    return { items: items.map(({ summary }) => summary), more };
  }

  async get(selector: string): Promise<SessionSummary> {
    return this.#summarise(await this.read(selector));
  }

  /** Anyone can read a session, whoever drives it. */
  async read(selector: string): Promise<Transcript> {
    return readTranscript(this.#store, await this.resolve(selector));
  }

  /** The public transcript, in pieces to write one after another. It is read as they are taken. */
  async export(selector: string, format: ExportFormat = "markdown"): Promise<Iterable<string>> {
    const transcript = await this.read(selector);
    return exportText(await this.#summarise(transcript), transcript, format);
  }

  async rename(selector: string, label: string): Promise<SessionSummary> {
    const { state } = await this.read(selector);
    await this.#ownership.whileIdle(state.id, () => relabel(this.#store, state, label, "user"));
    return this.get(state.id);
  }

  /** Hides a session from lists and from resuming. Nothing of it is deleted. */
  async remove(selector: string): Promise<SessionSummary> {
    const { state } = await this.read(selector);
    await this.#ownership.whileIdle(state.id, () => setRemoved(this.#store, state, true));
    return this.get(state.id);
  }

  async restore(selector: string): Promise<SessionSummary> {
    const { state } = await this.read(await this.resolve(selector, { preferRemoved: true }));
    await setRemoved(this.#store, state, false);
    return this.get(state.id);
  }

  /** Starts a new session that shares this one's history up to a point. Nothing is copied. */
  async fork(selector: string, options: ForkOptions = {}): Promise<SessionSummary> {
    const { id } = (await this.read(selector)).state;
    const fork = () => writeFork(this.#store, readActiveTranscript(this.#store, id), options);
    return this.get(await this.#ownership.whileIdle(id, fork));
  }

  /** @internal Closes every session that is still driven through this object. */
  async closeAll(): Promise<void> {
    const outcomes = await Promise.allSettled([...this.#driven].map((session) => session.close()));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  #resume(id: string, driven: boolean): Promise<Session> {
    // Asked before taking the session too, so that an unknown id leaves no trace in the store.
    readActiveTranscript(this.#store, id);
    return this.#drive(id, async () => {
      const { tip, pending } = readActiveTranscript(this.#store, id);
      const recorder = new Recorder(this.#store, tip, driven);
      if (pending) await recorder.recover(pending);
      return {
        recorder,
        place: await restorePlace(this.#projects, recorder.state.place, this.#cwd),
      };
    });
  }

  async #drive(
    id: string,
    start: () => Promise<{ recorder: Recorder; place: Place }>,
  ): Promise<Session> {
    const lease = await this.#ownership.take(id);
    try {
      const { recorder, place } = await start();
      const release = () => lease.release().finally(() => this.#driven.delete(session));
      const session: Session = new Session(this.#store, recorder, { ...lease, release }, place);
      this.#driven.add(session);
      return session;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  async #summarise(transcript: Transcript): Promise<SessionSummary> {
    const { summary } = listingOf(this.#store, transcript);
    return { ...summary, presence: (await this.#ownership.presence())(summary.id) };
  }

  #family(): string[] {
    return this.#projects.family(this.#projects.locate(this.#cwd).project);
  }
}

function isPersonOrScript(source: Source): boolean {
  return source === "user" || source === "cli";
}
