import { join, resolve } from "node:path";
import type { CompactOptions, CompactReport } from "../agent/compaction/explicit.ts";
import { dreamInTurn, type DreamOptions, type DreamReport } from "../agent/dreams/dreaming.ts";
import type { GoalChange } from "../agent/goals/changes.ts";
import type { PursuitOptions, TakeTurn } from "../agent/goals/pursue.ts";
import { FOCUS_TURNS, focused } from "../agent/parts/speaker.ts";
import type { TurnResult } from "../agent/result.ts";
import type { AgentListing } from "../agent/subagents/folders.ts";
import type { RunOptions } from "../agent/turn-context.ts";
import { firstPage, type Page, type PageOptions } from "../base/page.ts";
import { Configuration } from "../config/configuration.ts";
import type { ImportOptions, ImportReport } from "../importers/report.ts";
import { Catalog } from "../indexes/catalog.ts";
import { NotePostings } from "../indexes/note-index.ts";
import type { BuildOptions } from "../indexes/search/build.ts";
import type { SearchHit } from "../indexes/search/hits.ts";
import type { SearchOptions } from "../indexes/search/query.ts";
import type { Searcher } from "../indexes/search/search.ts";
import { Memory } from "../memory/memory.ts";
import type { Identity } from "../memory/parts/roster.ts";
import { Site } from "../memory/site.ts";
import { Projects } from "../projects/projects.ts";
import { redactChange } from "../secrets/change.ts";
import { passOver } from "../sessions/dreamed.ts";
import type { EventPage, EventPageOptions, EventPages } from "../sessions/event-pages.ts";
import type { Place } from "../sessions/events.ts";
import type { Goal } from "../sessions/goal.ts";
import { readTranscript } from "../sessions/lookup.ts";
import { countInbox } from "../sessions/inbox.ts";
import type { CheckpointSummary, FileChange, FileVersion } from "../sessions/rewind/listing.ts";
import type { RedoOptions, RewindOptions, RewindReport } from "../sessions/rewind/rewind.ts";
import type { RewindTarget } from "../sessions/rewind/targets.ts";
import type { Session } from "../sessions/session.ts";
import { Sessions } from "../sessions/sessions.ts";
import { parseMode, type Prompt } from "../sessions/validation.ts";
import { readAs } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { Loops } from "../work/loops/loops.ts";
import type { Messages } from "../work/messages.ts";
import type { Activity } from "../work/tasks/activity.ts";
import type { Tasks } from "../work/tasks/tasks.ts";
import { recoverRestore } from "../workspace/intent.ts";
import { Custody } from "./custody.ts";
import { Jobs } from "./jobs.ts";
import { openStore, type ReverieOptions } from "./opening.ts";
import { ProjectDirectory } from "./project-directory.ts";
import { Workspaces } from "./workspaces.ts";

export type { ReverieOptions };

interface InProject {
  /** The id of the project to work on in place of the current one. */
  project?: string | undefined;
}

/**
 * Opens a store. Any number of processes may have it open at once.
 *
 * @example
 * const reverie = openReverie({ home: "/var/lib/my-agent" });
 * const session = await reverie.sessions.open("support");
 * await session.record("Hello", [{ role: "assistant", content: "Hi." }]);
 * await reverie.close();
 */
export function openReverie(options: ReverieOptions): Reverie {
  return new Reverie(options);
}

/** An open store, as seen from one folder. */
export class Reverie {
  readonly sessions: Sessions;
  readonly loops: Loops;
  readonly memory: Memory;
  readonly projects: ProjectDirectory;
  readonly store: Custody;
  readonly #home: string;
  readonly #indexFolder: string;
  readonly #cwd: string;
  readonly #userHome: string | undefined;
  readonly #store: Store;
  readonly #registry: Projects;
  readonly #catalog: Catalog;
  readonly #notes: NotePostings;
  readonly #workspaces: Workspaces;
  readonly #jobs = new Jobs();
  #eventPages: EventPages | undefined;

  /** @internal */
  constructor(options: ReverieOptions) {
    const { home, cwd = ".", userHome } = options;
    this.#home = resolve(home);
    this.#indexFolder = join(this.#home, "index");
    this.#cwd = resolve(cwd);
    this.#userHome = userHome;
    const store = (this.#store = openStore(this.#home, options));
    const registry = (this.#registry = new Projects(store, { userHome }));
    const catalog = (this.#catalog = new Catalog(store, this.#indexFolder));
    this.#notes = new NotePostings(store, this.#indexFolder);
    this.#workspaces = new Workspaces(store, registry, this.#home, userHome);
    this.sessions = new Sessions(store, registry, catalog, this.#cwd);
    this.loops = new Loops({ store, projects: registry, cwd: this.#cwd }, this.sessions);
    this.memory = this.#memoryAt({ cwd: this.#cwd });
    this.projects = new ProjectDirectory(store, registry, this.#cwd);
    const holdings = { ...this.footing, catalog, home: this.#home, indexFolder: this.#indexFolder };
    this.store = new Custody({ ...holdings, sessions: this.sessions }, this.#jobs);
  }

  /** The notes of the project that `session` works in, which need not be the current one. */
  memoryOf(session: { place: Place }): Memory {
    return this.#memoryAt(session.place);
  }

  /** The notes of the project with this id, or without one of the current project. */
  memoryOfProject(project: string | undefined): Memory {
    if (project === undefined) return this.memory;
    const { id, folders } = this.projects.get(project);
    // The current project may have no record yet, which only its own memory can make.
    if (id === this.projects.here().project) return this.memory;
    return this.#memoryAt({ cwd: folders[0] ?? this.#cwd, project: id });
  }

  /** One page of a session's public events. Its cost does not grow with the session. */
  async events(session: string, options: EventPageOptions = {}): Promise<EventPage> {
    const { EventPages } = await import("../sessions/event-pages.ts");
    this.#eventPages ??= new EventPages(this.#store);
    return this.#eventPages.page(await this.sessions.read(session), options);
  }

  /** The task list of the current project, or of the one that `session` works in. */
  async tasks(session?: { place: Place }): Promise<Tasks> {
    const { Tasks } = await import("../work/tasks/tasks.ts");
    return new Tasks((session ? this.memoryOf(session) : this.memory).site);
  }

  /** The current project's recent dreams and subagents, each with its outcome. */
  async activity(options: PageOptions = {}): Promise<Page<Activity>> {
    const { recentActivity } = await import("../work/tasks/activity.ts");
    return recentActivity(this.memory, this.#catalog, options);
  }

  /** Sends messages to sessions, and shows those that wait. */
  async messages(): Promise<Messages> {
    const { Messages } = await import("../work/messages.ts");
    return new Messages(this.#store, this.sessions);
  }

  /** @internal */
  countWaitingMessages(session: Session): number {
    return countInbox(this.#store, session.id);
  }

  /** @internal What the adapters write through. */
  get footing(): { store: Store; projects: Projects; cwd: string } {
    return { store: this.#store, projects: this.#registry, cwd: this.#cwd };
  }

  /** @internal The configuration files are the command line's. A library caller passes options. */
  configuration(cwd = this.#cwd): Configuration {
    return new Configuration(this.#store, this.#registry, this.#home, cwd);
  }

  /**
   * Has a model answer `prompt` in `session`, given the conversation so far and the project's
   * notes. If no answer comes, the turn settles as interrupted and a `ModelError` says why.
   */
  run(session: Session, prompt: Prompt, options: RunOptions): Promise<TurnResult> {
    const workspace = () => this.#workspaces.of(options.lineage?.keeper?.session ?? session);
    const memory = this.memoryOf(session);
    const surroundings = {
      session,
      memory,
      searcher: this.#searcher(memory),
      catalog: this.#catalog,
      messages: () => this.messages(),
      workspace,
      family: { sessions: this.sessions, run: this.run.bind(this) },
      warn: this.#store.warn,
    };
    return session.supervise(async (signal) => {
      const { runTurn } = await import("../agent/run-turn.ts");
      return runTurn(surroundings, prompt, { ...options, signal });
    }, options.signal);
  }

  /** The agents that files define for `cwd`. A turn has only those that it is given as `agents`. */
  async agents(cwd = this.#cwd): Promise<AgentListing> {
    const { findAgents } = await import("../agent/subagents/folders.ts");
    return findAgents(this.#home, this.#registry.locate(cwd).root);
  }

  /** A session's goal, or `null`. It is `active` only while some process pursues it. */
  async goal(session: string): Promise<Goal | null> {
    const { goalOf } = await import("../agent/goals/pursue.ts");
    const { id } = (await this.sessions.read(session)).state;
    return goalOf(this.#store, id, () => readTranscript(this.#store, id).state.goal);
  }

  /** Sets, edits, pauses or clears the session's goal, or changes its budget. It calls no model. */
  async changeGoal(session: Session, change: GoalChange): Promise<Goal | null> {
    const { eventFor } = await import("../agent/goals/changes.ts");
    await session.changeGoal((goal) => eventFor(change, goal));
    return this.goal(session.id);
  }

  /**
   * Runs turns toward the session's goal until the model marks it complete or blocked, or it reaches
   * its budget. An interruption pauses it and any other failure blocks it; both are thrown.
   */
  pursueGoal(
    session: Session,
    options: Omit<RunOptions, "turnId"> & PursuitOptions,
  ): Promise<Goal | null> {
    const takeTurn: TakeTurn = (prompt, { by }) => this.run(session, prompt, { ...options, by });
    return this.pursueGoalWith(session, takeTurn, options);
  }

  /** @internal As {@link pursueGoal}, for a caller that runs and shows each turn itself. */
  pursueGoalWith(session: Session, takeTurn: TakeTurn, options: PursuitOptions) {
    return session.supervise(async (signal) => {
      const { pursue } = await import("../agent/goals/pursue.ts");
      return pursue(this.#store, session, takeTurn, { ...options, signal });
    }, options.signal);
  }

  /**
   * Shortens what models see of `session` to a summary and the latest messages. Turns do this by
   * themselves near the window. If no usable summary comes, it throws and the context is unchanged.
   */
  async compact(session: Session, options: CompactOptions): Promise<CompactReport> {
    const { compactSession } = await import("../agent/compaction/explicit.ts");
    const { shielded } = await import("../agent/redaction.ts");
    return compactSession(session, {
      ...options,
      model: shielded(options.model, session.redactor),
    });
  }

  /**
   * Takes the conversation, and the files that this session changed, back to just before a turn.
   * It throws `CONFLICT`, with the report as its `details`, rather than undo someone else's change.
   */
  async rewind(session: Session, options: RewindOptions = {}): Promise<RewindReport> {
    const { rewind } = await import("../sessions/rewind/rewind.ts");
    return rewind(await this.#workspaces.of(session), session, options);
  }

  /** The turns that a session can go back to, newest first, with how much each would undo. */
  async rewindTargets(session: string, options: PageOptions = {}): Promise<Page<RewindTarget>> {
    const { rewindTargets } = await import("../sessions/rewind/targets.ts");
    return rewindTargets(this.#store, await this.sessions.read(session), options);
  }

  /** Takes back the last rewind, until the session has had another turn. */
  async redo(session: Session, options: RedoOptions = {}): Promise<RewindReport> {
    const { redo } = await import("../sessions/rewind/rewind.ts");
    return redo(await this.#workspaces.of(session), session, options);
  }

  /** What each turn, rewind and redo of a session did to files, or what the turn `node` did. */
  async checkpoints(
    session: string,
    options: PageOptions & { node?: string | undefined } = {},
  ): Promise<Page<CheckpointSummary>> {
    const { summariesOf } = await import("../sessions/rewind/listing.ts");
    return firstPage(
      summariesOf(this.#store, await this.sessions.read(session), options.node),
      options,
    );
  }

  /** What one checkpoint of a session changed. A turn's node stands for all of that turn's. */
  async checkpointChanges(session: string, checkpoint: string): Promise<FileChange[]> {
    const { changesAt } = await import("../sessions/rewind/listing.ts");
    return changesAt(this.#store, await this.sessions.read(session), checkpoint);
  }

  /** The bytes of a file, or the target of a link, as a checkpoint has them. */
  contentOf({ blob }: FileVersion): Buffer {
    return Buffer.from(readAs(this.#store, blob, "blob"));
  }

  /** Both sides of a change without their secrets, for a diff. A side that is absent is empty. */
  redactedContents({
    before,
    after,
  }: Pick<FileChange, "before" | "after">): [before: Buffer, after: Buffer] {
    const bytesOf = (version: FileVersion | null) =>
      version ? this.contentOf(version) : Buffer.alloc(0);
    return redactChange(this.#store.redactor, bytesOf(before), bytesOf(after));
  }

  /** Rolls back a rewind that was killed halfway, if there is one. Resuming any session does too. */
  recover(): Promise<void> {
    return recoverRestore(this.#store);
  }

  /** Has one part or relationship answer the session's next three turns. `null` ends that. */
  async focus(session: Session, part: string | null): Promise<Identity | null> {
    const roster = this.memoryOf(session).parts.roster(session.mode);
    const identity = part === null ? null : roster.findActive(part);
    await session.setFocus(identity && { id: identity.id, turns_left: FOCUS_TURNS });
    return identity;
  }

  /** Who has the session's focus. Nobody has once that part has retired. */
  focusOf(session: Session): Identity | null {
    return focused(this.memoryOf(session).parts.roster(session.mode), session.floor.focus) ?? null;
  }

  /**
   * Has each part look back over turns that no dream has read, and propose what to keep. It changes
   * memory in one step at its end, or not at all. Nothing in the library dreams unless this is called.
   */
  async dream(options: DreamOptions & InProject): Promise<DreamReport> {
    const state =
      options.session === undefined ? undefined : (await this.sessions.read(options.session)).state;
    const subject = {
      memory: state ? this.memoryOf(state) : this.memoryOfProject(options.project),
      mode: state?.mode ?? parseMode(options.mode ?? "solo"),
      sessions: async () =>
        state
          ? [await this.sessions.get(state.id)]
          : (await this.sessions.list({ project: options.project, limit: 0 })).items,
    };
    const { shielded } = await import("../agent/redaction.ts");
    const model = shielded(options.model, this.#store.redactor);
    return this.#jobs.run(options.signal, (signal) =>
      dreamInTurn(subject, { ...options, model, signal }),
    );
  }

  /**
   * The sessions and notes that match `query`, best first, with the best place in each session. Any
   * text is a valid query, and what is in double quotes must occur as a phrase.
   */
  async search(query: string, options: SearchOptions & InProject = {}): Promise<Page<SearchHit>> {
    const { search } = await import("../indexes/search/search.ts");
    return search(this.#searcher(this.memoryOfProject(options.project)), query, options);
  }

  /** @internal */
  get searcher(): Searcher {
    return this.#searcher(this.memory);
  }

  /**
   * Imports other agents' sessions from files and folders, and makes them searchable. Importing one
   * again adds only what is new.
   */
  import(paths: readonly string[], options: ImportOptions = {}): Promise<ImportReport> {
    return this.#jobs.run(options.signal, (signal) => this.#import(paths, { ...options, signal }));
  }

  async #import(paths: readonly string[], options: ImportOptions): Promise<ImportReport> {
    const { importPaths } = await import("../importers/import.ts");
    const where = { ...this.footing, userHome: this.#userHome, indexFolder: this.#indexFolder };
    const report = await importPaths(where, paths, options);
    const { dryRun, signal, onProgress } = options;
    if (dryRun || report.imported.length + report.updated.length === 0) return report;
    const tell = (done: number, total: number) => onProgress?.({ phase: "indexing", done, total });
    // No write fails because of an index, and the next search does what is left undone here.
    await this.updateSearchIndex({ signal, onProgress: tell }).catch(() => undefined);
    return report;
  }

  /** @internal Does now the indexing that the next search would. Only long work reports progress. */
  async updateSearchIndex(options: BuildOptions = {}): Promise<void> {
    const { SearchIndex } = await import("../indexes/search/search-index.ts");
    await new SearchIndex(this.#store, this.#indexFolder).update(options);
  }

  /** Stops any dream or import, closes the open sessions, and leaves all that was written visible to git. */
  async close(): Promise<void> {
    this.#jobs.stop();
    try {
      await this.sessions.closeAll();
      await this.#jobs.ended();
    } finally {
      await this.#store.close();
    }
  }

  #searcher({ site }: Memory): Searcher {
    return { site, notes: this.#notes, indexFolder: this.#indexFolder };
  }

  #memoryAt(where: { cwd: string; project?: string }): Memory {
    const store = this.#store;
    const site = new Site(store, this.#registry, where);
    return new Memory(site, this.#notes, (draft, id) => passOver(draft, id, store.now()));
  }
}
