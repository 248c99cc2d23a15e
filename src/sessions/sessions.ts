import { hash } from "node:crypto";
import { ReverieError } from "../base/errors.ts";
import { firstPage, pageSize, type Page, type PageOptions } from "../base/page.ts";
import type { Mode } from "../memory/parts/modes.ts";
import type { Projects } from "../projects/projects.ts";
import { withoutPasswords } from "../secrets/redactor.ts";
import type { Store } from "../store/store.ts";
import type { Worktree } from "../workspace/worktrees.ts";
import type { SessionDiff } from "./diff.ts";
import { Drivers } from "./drivers.ts";
import type { SessionEvent, Settings } from "./events.ts";
import { exportText, type ExportFormat } from "./export/export.ts";
import { findByKey, findByName, findBySelector, findLatest } from "./finder.ts";
import type { Feeds } from "./follow-feeds.ts";
import type { Follower, FollowOptions } from "./follow.ts";
import { writeFork, type ForkOptions } from "./fork.ts";
import type { SessionGraph } from "./graph.ts";
import { relabel, setRemoved } from "./labels.ts";
import { awaitsSource } from "./log/pending.ts";
import { readActiveTranscript, readTranscript } from "./lookup.ts";
import { isSessionId } from "./names.ts";
import { Ownership } from "./ownership.ts";
import type { Session } from "./session.ts";
import { NO_SETTINGS, type Source } from "./state.ts";
import { listingOf, type Listing, type SessionIndex, type SessionSummary } from "./summary.ts";
import type { Transcript } from "./transcript.ts";
import { parseLabel, parseMode, parseSettings, parseSource } from "./validation.ts";
import { SessionWorktrees } from "./worktrees.ts";

export interface CreateOptions {
  /** The session's working directory, which decides its project. By default the library's `cwd`. */
  cwd?: string | undefined;
  /** Without one, the first prompt becomes the label. */
  label?: string | undefined;
  /** Words to make the handle from when there is no label, such as the first prompt. */
  topic?: string | undefined;
  /** Makes the call safe to repeat: the project's session that was made with this key is resumed. */
  key?: string | undefined;
  /** `user` unless given. */
  source?: Source | undefined;
  /** The session whose agent starts this one. Lists show such children only on request. */
  parent?: string | undefined;
  /** Works in a new git worktree of `cwd`'s repository, on a branch of its own. */
  worktree?: boolean | undefined;
  mode?: Mode | undefined;
  settings?: Partial<Settings> | undefined;
}

export interface ListOptions extends PageOptions {
  /** The id of the project to list in place of this one. */
  project?: string | undefined;
  /** Every project's sessions, not only this one's. */
  all?: boolean | undefined;
  /** The removed sessions in place of the others. */
  removed?: boolean | undefined;
  /** Child sessions too. */
  children?: boolean | undefined;
}

/**
 * The sessions of a store. A `selector` is an id, a handle, or a unique label or prefix of any of
 * those. "This project" is the one that holds the library's `cwd`.
 */
export class Sessions {
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #index: SessionIndex;
  readonly #cwd: string;
  readonly #ownership: Ownership;
  readonly #drivers: Drivers;
  readonly #worktrees: SessionWorktrees;
  readonly #closing = new AbortController();
  #feeds: Feeds | undefined;

  /** @internal */
  constructor(store: Store, projects: Projects, index: SessionIndex, cwd: string) {
    this.#store = store;
    this.#projects = projects;
    this.#index = index;
    this.#cwd = cwd;
    this.#ownership = new Ownership(store);
    this.#drivers = new Drivers(store, projects, this.#ownership);
    this.#worktrees = new SessionWorktrees(store, projects, index);
  }

  /** Starts a session and drives it. */
  async create(options: CreateOptions = {}): Promise<Session> {
    const { redactor } = this.#store;
    const { cwd = this.#cwd, topic = "" } = options;
    const label = options.label === undefined ? "" : parseLabel(redactor.data(options.label));
    const key =
      options.key === undefined ? null : hash("sha256", withoutPasswords(options.key)).slice(0, 32);
    const origin = {
      label,
      key,
      named: label !== "",
      source: parseSource(options.source ?? "user"),
      mode: parseMode(options.mode ?? "solo"),
      settings: { ...NO_SETTINGS, ...redactor.data(parseSettings(options.settings ?? {})) },
      parent: options.parent === undefined ? null : (await this.read(options.parent)).state.id,
    };
    const create = async () =>
      this.#drivers.create(
        origin,
        label || redactor.text(topic),
        options.worktree ? await this.#worktrees.add(cwd) : cwd,
      );
    if (key === null) return create();
    return this.#resumeOr(
      key,
      () => findByKey(this.#index, key, this.#family(cwd)),
      origin.source,
      create,
    );
  }

  /**
   * Drives a session again, or throws `SESSION_DRIVEN` if someone else does. A turn that its last
   * driver left in progress settles as interrupted. If its folder is gone, it carries on in the
   * checkout that holds `cwd`, by default the library's.
   */
  async resume(selector: string, { cwd = this.#cwd } = {}): Promise<Session> {
    return this.#drivers.resume(await this.resolve(selector), "user", cwd);
  }

  /** Drives this project's session called exactly `name`, starting it if there is none. */
  async open(
    name: string,
    options: Omit<CreateOptions, "label" | "cwd" | "key"> = {},
  ): Promise<Session> {
    // Redacted, the names of two people's sessions would be one name.
    if (this.#store.redactor.data(name) !== name) {
      throw new ReverieError("INVALID_INPUT", "The session's name holds a credential.", {
        hint: "Name it by something that may be stored, such as a user's id.",
      });
    }
    const label = parseLabel(name);
    const create = () => this.create({ ...options, label, key: undefined });
    return this.#resumeOr(
      label,
      () => this.named(label),
      parseSource(options.source ?? "user"),
      create,
    );
  }

  /** The id of this project's session whose label, handle or id is exactly `name`. */
  named(name: string): Promise<string | undefined> {
    return findByName(this.#index, parseLabel(name), this.#family());
  }

  /** The id of the latest session that a person or script drove in this checkout, else project. */
  latest(): Promise<string> {
    const { project, checkout } = this.#projects.locate(this.#cwd);
    return findLatest(this.#store, this.#index, this.#projects.family(project), checkout);
  }

  /** The id that `selector` stands for. */
  async resolve(selector: string, { preferRemoved = false } = {}): Promise<string> {
    if (isSessionId(selector)) return selector;
    return findBySelector(this.#index, selector, { projects: this.#family(), preferRemoved });
  }

  /** This project's sessions, the most recently active first. */
  async list(options: ListOptions = {}): Promise<Page<SessionSummary>> {
    const { project, all = false, removed = false, children = false } = options;
    const accept = ({ summary }: Listing) =>
      summary.removed === removed && (children || summary.parent === null);
    const family = () => (project ? this.#projects.family(project) : this.#family());
    const listings = await this.#index.recent(
      all ? undefined : family(),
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

  /** Anyone can read a session, whoever drives it. A turn whose driver died settles first. */
  async read(selector: string): Promise<Transcript> {
    const transcript = readTranscript(this.#store, await this.resolve(selector));
    const mayBeAbandoned = transcript.pending && !awaitsSource(transcript.pending);
    return mayBeAbandoned ? this.#drivers.settleAbandoned(transcript.state.id) : transcript;
  }

  /**
   * The public events after seq `after`, and then each new one, whichever process writes it. It
   * ends when `signal` aborts or the store is closed. Followers share events, so do not change them.
   */
  async *follow(selector: string, options: FollowOptions = {}): AsyncGenerator<SessionEvent, void> {
    yield* (await this.follower(selector, options)).events();
  }

  /** @internal As {@link follow}, but it refuses bad arguments at once. Read it, or stop it. */
  async follower(selector: string, options: FollowOptions = {}): Promise<Follower> {
    const { Feeds } = await import("./follow-feeds.ts");
    const id = await this.resolve(selector);
    this.#feeds ??= new Feeds(this.#store, this.#drivers, this.#closing.signal);
    return this.#feeds.follow(id, options);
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

  /** The worktree that was made for a session, unless it is gone or another session works there. */
  async worktree(selector: string): Promise<Worktree | undefined> {
    return this.#worktrees.of((await this.read(selector)).state);
  }

  /**
   * Removes that worktree, for good. Unless `force` is set, it throws `UNSAFE` if the worktree has
   * any `work`. A branch with unmerged commits always stays.
   */
  async removeWorktree(selector: string, { force = false } = {}): Promise<{ keptBranch: boolean }> {
    const { state } = await this.read(selector);
    // Holding the session keeps anyone from resuming it into a folder that is going.
    const lease = await this.#ownership.take(state.id);
    return this.#worktrees.remove(state, force).finally(() => lease.release());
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

  /** The session's family: every session and turn that forks and rewinds connect it with. */
  async graph(selector: string): Promise<SessionGraph> {
    const { familyOf, turnsOfFamily } = await import("./graph.ts");
    const member = await this.get(selector);
    const all = (await this.#index.relatives(member.id)).map(({ summary }) => summary);
    const presenceOf = await this.#ownership.presence();
    const sessions = familyOf(member, all).map((one) => ({ ...one, presence: presenceOf(one.id) }));
    return { session: member.id, sessions, turns: await turnsOfFamily(this.#store, sessions) };
  }

  /** The turns that two sessions share, and those that each went on to. */
  async diff(a: string, b: string): Promise<SessionDiff> {
    const { compareTurns } = await import("./diff.ts");
    const [ours, theirs] = [await this.read(a), await this.read(b)];
    const sessions = { a: await this.#summarise(ours), b: await this.#summarise(theirs) };
    return { ...sessions, ...compareTurns(ours, theirs) };
  }

  /** @internal Closes every session that is still driven through this object, and stops followers. */
  closeAll(): Promise<void> {
    this.#closing.abort();
    return this.#drivers.closeAll();
  }

  /** Under a lock, without which two processes could each find no session and each start one. */
  #resumeOr(
    name: string,
    find: () => Promise<string | undefined>,
    by: Source,
    create: () => Promise<Session>,
  ) {
    return this.#store.withLock(`name-${hash("sha1", name).slice(0, 1)}`, async () => {
      const id = await find();
      return id === undefined ? create() : this.#drivers.resume(id, by, this.#cwd);
    });
  }

  async #summarise(transcript: Transcript): Promise<SessionSummary> {
    const { summary } = listingOf(this.#store, transcript);
    return { ...summary, presence: (await this.#ownership.presence())(summary.id) };
  }

  #family(cwd = this.#cwd): string[] {
    return this.#projects.family(this.#projects.locate(cwd).project);
  }
}
