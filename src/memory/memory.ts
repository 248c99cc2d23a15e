import { resolve } from "node:path";
import { ReverieError } from "../base/errors.ts";
import { firstPage, pageSize, type Page, type PageOptions } from "../base/page.ts";
import { currentTree, treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import type { Store } from "../store/store.ts";
import { blame, type BlamedLine } from "./blame.ts";
import { branchOf, findNote, noSuchNote, type Branch } from "./branches.ts";
import { allChangesBetween, changesOf, commitChanges, type Change } from "./changes.ts";
import { refusalsIn, type Refusal } from "./dreams/commit.ts";
import { findDream, undoDream, type UndoOptions, type UndoReport } from "./dreams/undo.ts";
import { exportMemory, type MemoryExport } from "./export.ts";
import { filteredHistory, findRevision, type HistoryFilter } from "./history.ts";
import { importNotes, type NoteImportReport } from "./import.ts";
import { mergeNote } from "./merge.ts";
import {
  describe,
  newestFirst,
  newNote,
  parseContent,
  SCOPES,
  SHARED_SCOPES,
  withContent,
  type AddOptions,
  type Note,
  type Scope,
} from "./note.ts";
import { lenient, notesIn, skillsIn, versionIn } from "./notes.ts";
import { DEFAULT_MAX_PARTS } from "./parts/membership.ts";
import { Parts } from "./parts/parts.ts";
import { notesOf, recall, type Budget, type NoteIndex, type Recall } from "./recall.ts";
import { Candidates } from "./review/candidates.ts";
import type { Revision, RevisionKind } from "./revisions.ts";
import type { Site } from "./site.ts";
import { retractEverywhere, revert } from "./withdraw.ts";

export interface ScopeOptions extends PageOptions {
  /** The project's and the user's unless given. */
  scope?: Scope | undefined;
}

export interface NoteListOptions extends ScopeOptions {
  /** Every project's notes. */
  all?: boolean | undefined;
}

export interface ScopeStatus {
  scope: Scope;
  /** The git branch, and its latest revision. */
  branch: string;
  revision: string | null;
  notes: number;
  pinned: number;
}

const VERBS = {
  add: "Remember",
  edit: "Edit",
  pin: "Pin",
  unpin: "Unpin",
  forget: "Forget",
  enable: "Enable",
  disable: "Disable",
} satisfies Partial<Record<RevisionKind, string>>;

/**
 * The notes that one project's sessions are given: its own, and the user's. A `selector` is an id
 * or a unique start of one; a note's may leave out `note_`.
 */
export class Memory {
  readonly candidates: Candidates;
  readonly parts: Parts;
  /** @internal */
  readonly site: Site;
  readonly #store: Store;
  readonly #index: NoteIndex;
  readonly #passOver: (draft: Draft, session: string) => void;

  /** @internal `passOver` keeps later dreams from reading what a session has said so far. */
  constructor(site: Site, index: NoteIndex, passOver: (draft: Draft, session: string) => void) {
    this.#passOver = passOver;
    this.candidates = new Candidates(site);
    this.parts = new Parts(site);
    this.site = site;
    this.#store = site.store;
    this.#index = index;
  }

  async add(text: string, options: AddOptions = {}): Promise<Note> {
    const note = newNote(text, options, this.#store);
    await this.site.register();
    return this.#change("add", note, () => note);
  }

  /** The shared notes, newest first. */
  list(options: NoteListOptions = {}): Page<Note> {
    const branches = this.#branches(options.scope, options.all);
    // Projects that were linked and parted again hold the same notes.
    const notes = new Map(
      branches.flatMap(({ tree }) =>
        Array.from(notesIn(lenient(this.#store), tree), (note) => [note.id, note]),
      ),
    );
    return firstPage([...notes.values()].sort(newestFirst), options);
  }

  /** Newest first, enabled or not. */
  skills(): Note[] {
    const { tree } = branchOf(this.#store, this.site.project(), "project");
    return [...skillsIn(lenient(this.#store), tree)].sort(newestFirst);
  }

  /** A note of any type as it is now, or as it was `at` a revision of its own scope. */
  get(selector: string, { at }: { at?: string | undefined } = {}): Note {
    const branches = this.site.branches(SCOPES);
    if (at === undefined) return findNote(this.#store, branches, selector);
    const { revision } = findRevision(this.#store, branches, at);
    return findNote(this.#store, [{ tree: treeOf(this.#store, revision) }], selector);
  }

  /** The notes that match `query` by BM25, best first. Any text is a valid query. */
  async search(query: string, options: ScopeOptions = {}): Promise<Page<Note & { score: number }>> {
    const { matches } = await this.#index.search(
      this.#branches(options.scope),
      query,
      pageSize(options) + 1,
    );
    return firstPage(
      matches.flatMap((hit) =>
        notesOf(lenient(this.#store), [hit]).map((note) => ({ ...note, score: hit.score })),
      ),
      options,
    );
  }

  /** @internal */
  recall(prompt: string, budget: Budget): Promise<Recall> {
    return recall(lenient(this.#store), this.#index, this.#branches(), prompt, budget);
  }

  /**
   * Rewords `note`, which is the version that `text` was made from. Whatever others have changed in
   * it since is kept; if they changed the same lines, it throws `CONFLICT`.
   */
  async edit(note: Note, text: string, { description = "" } = {}): Promise<Note> {
    const { redactor } = this.#store;
    const reworded = withContent(note, parseContent(redactor.data(text)));
    const wanted = {
      ...reworded,
      description: describe(redactor.data(description)) || reworded.description,
    };
    return this.#change("edit", note, (current) => mergeNote(note.id, note, wanted, current));
  }

  /** A pinned note is given to the model in every turn. */
  async pin(selector: string, pinned = true): Promise<Note> {
    const note = this.get(selector);
    if (note.part ?? note.type === "skill") throw wrongType(note, "a shared note can be pinned");
    return this.#change(pinned ? "pin" : "unpin", note, (now) => now && { ...now, pinned });
  }

  /** An enabled skill is given to the model in every turn. */
  async enable(selector: string, enabled = true): Promise<Note> {
    const note = this.get(selector);
    if (note.type !== "skill") throw wrongType(note, "a skill can be enabled");
    return this.#change(enabled ? "enable" : "disable", note, (now) => now && { ...now, enabled });
  }

  /** Takes a note out of current memory. Earlier revisions keep it. */
  async forget(selector: string): Promise<Note> {
    return this.#change("forget", this.get(selector), () => null);
  }

  status(): ScopeStatus[] {
    return this.#branches().map(({ scope, ref, head, tree }) => {
      const notes = [...notesIn(lenient(this.#store), tree)];
      const counts = { notes: notes.length, pinned: notes.filter(({ pinned }) => pinned).length };
      return { scope, branch: ref.replace("refs/heads/", ""), revision: head ?? null, ...counts };
    });
  }

  export(): MemoryExport {
    return exportMemory(this.site, this.parts);
  }

  /** Imports a folder of Markdown notes. Importing it again brings only what has changed. */
  async import(path: string): Promise<NoteImportReport> {
    const { readNoteFiles } = await import("./note-files.ts");
    const files = readNoteFiles(resolve(this.site.cwd, path), this.#store);
    const project = await this.site.register();
    return this.#store.transact((draft) => importNotes(draft, project, files, this.#store.now()));
  }

  /** Every change, newest first. */
  history(options: ScopeOptions & HistoryFilter = {}): Page<Revision> {
    return firstPage(filteredHistory(this.#store, this.#branches(options.scope), options), options);
  }

  /** One revision, with what it changed and, for a dream, what was refused in it. */
  revision(selector: string): Revision & { changes: Change[]; rejected: Refusal[] } {
    const revision = findRevision(this.#store, this.site.branches(SCOPES), selector);
    const rejected = refusalsIn(this.#store, revision);
    return { ...revision, changes: changesOf(this.#store, revision), rejected };
  }

  /** What changed from one revision to another of the same scope, or to now. */
  diff(from: string, to?: string): Change[] {
    const branches = this.site.branches(SCOPES);
    const start = findRevision(this.#store, branches, from);
    const end = to === undefined ? undefined : findRevision(this.#store, branches, to);
    if (end && end.scope !== start.scope) {
      throw new ReverieError(
        "INVALID_INPUT",
        `One revision is of the scope ${start.scope}, and the other of ${end.scope}.`,
        {
          hint: "Compare two revisions of the same scope.",
        },
      );
    }
    const head = end?.revision ?? branches.find(({ scope }) => scope === start.scope)?.head;
    return allChangesBetween(
      this.#store,
      treeOf(this.#store, start.revision),
      treeOf(this.#store, head),
    );
  }

  /** Each line of a note, with the revision that wrote it. */
  blame(selector: string): BlamedLine[] {
    const note = this.get(selector);
    return blame(this.#store, branchOf(this.#store, this.site.project(), note.scope), note);
  }

  /** Undoes one revision by adding another. It throws `CONFLICT` rather than lose a later edit. */
  async revert(selector: string, { maxParts = DEFAULT_MAX_PARTS } = {}): Promise<Revision> {
    const target = findRevision(this.#store, this.site.branches(SCOPES), selector);
    const project = this.site.project();
    return this.#store.transact((draft) =>
      revert(draft, project, target, maxParts, this.#store.now()),
    );
  }

  /**
   * Reverses one dream's membership, notes and merged candidates, and withdraws those that wait.
   * It throws `CONFLICT` rather than lose a later edit or break a rule of membership.
   */
  async undoDream(options: UndoOptions = {}): Promise<UndoReport> {
    const project = this.site.project();
    const dream = findDream(this.#store, project, options);
    return this.#store.transact((draft) =>
      undoDream(draft, project, dream, options, this.#store.now()),
    );
  }

  /** Withdraws, from every project, all that the session with this id taught or proposed. */
  retract(session: string): Promise<Note[]> {
    return retractEverywhere(this.site, session, (draft) => this.#passOver(draft, session));
  }

  /** Commits what `change` makes of the note as it is under the store's lock. */
  #change(
    kind: keyof typeof VERBS,
    note: Note,
    change: (current: Note | null) => Note | null,
  ): Promise<Note> {
    const { id, scope, source } = note;
    const ref = this.site.ref(scope);
    return this.#store.transact((draft) => {
      const current = versionIn(draft, currentTree(draft, ref), note);
      const after = change(current);
      const result = after ?? current;
      if (!result) throw noSuchNote(id);
      const origin = kind === "add" ? { session: source.session, turn_id: source.turn_id } : {};
      const summary = `${VERBS[kind]}: ${result.description}`;
      commitChanges(
        draft,
        ref,
        [{ id, before: current, after }],
        { kind, summary, ...origin },
        this.#store.now(),
      );
      return result;
    });
  }

  #branches(scope?: Scope, all = false): Branch[] {
    const scopes = scope ? [scope] : SHARED_SCOPES;
    return all ? this.site.branchesOfEveryProject(scopes) : this.site.branches(scopes);
  }
}

function wrongType({ id, type }: Note, rule: string): ReverieError {
  return new ReverieError("INVALID_INPUT", `${id} is of type ${type}, and only ${rule}.`, {
    hint: "`reverie memory list` shows the shared notes, and `reverie memory skills` the skills.",
  });
}
