import { resolve } from "node:path";
import { ReverieError } from "../base/errors.ts";
import { firstPage, pageSize, type Page, type PageOptions } from "../base/page.ts";
import type { Projects } from "../projects/projects.ts";
import { currentTree, treeOf } from "../store/branch.ts";
import type { Store } from "../store/store.ts";
import { blame, type BlamedLine } from "./blame.ts";
import { branchesOf, findNote, noSuchNote, type Branch } from "./branches.ts";
import type { MemoryExport } from "./export.ts";
import { changesOf, filteredHistory, findRevision, type HistoryFilter } from "./history.ts";
import { importNotes, type NoteImportReport } from "./import.ts";
import { mergeNote } from "./merge.ts";
import {
  describe,
  newestFirst,
  newNote,
  parseContent,
  withContent,
  type AddOptions,
  type Note,
  type Scope,
} from "./note.ts";
import { changesBetween, commitNotes, noteIn, notesIn, type NoteChange } from "./notes.ts";
import { notesOf, recall, type Budget, type NoteIndex, type Recall } from "./recall.ts";
import { memoryRef, readRevision, type Revision, type RevisionKind } from "./revisions.ts";
import { retract, revert } from "./withdraw.ts";

export interface ScopeOptions extends PageOptions {
  /** Both unless given. */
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
} satisfies Partial<Record<RevisionKind, string>>;

/**
 * The notes that one project's sessions are given: its own, and the user's. A `selector` is an id
 * or a unique start of one; a note's may leave out `note_`.
 */
export class Memory {
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #index: NoteIndex;
  readonly #where: { cwd: string; project?: string };

  /** @internal Without `project`, it is whichever `cwd` belongs to at each call. */
  constructor(
    store: Store,
    projects: Projects,
    index: NoteIndex,
    where: { cwd: string; project?: string },
  ) {
    this.#store = store;
    this.#projects = projects;
    this.#index = index;
    this.#where = where;
  }

  async add(text: string, options: AddOptions = {}): Promise<Note> {
    const note = newNote(text, options, this.#store.now());
    await this.#register();
    return this.#change("add", note, () => note);
  }

  /** Newest first. */
  list(options: NoteListOptions = {}): Page<Note> {
    const branches = options.all ? this.#allBranches(options.scope) : this.#branches(options.scope);
    // Projects that were linked and parted again hold the same notes.
    const notes = new Map(
      branches.flatMap(({ tree }) =>
        Array.from(notesIn(this.#store, tree), (note) => [note.id, note]),
      ),
    );
    return firstPage([...notes.values()].sort(newestFirst), options);
  }

  /** The note as it is now, or as it was `at` a revision of its own scope. */
  get(selector: string, { at }: { at?: string | undefined } = {}): Note {
    const branches = this.#branches();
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
        notesOf(this.#store, [hit]).map((note) => ({ ...note, score: hit.score })),
      ),
      options,
    );
  }

  /** @internal */
  recall(prompt: string, budget: Budget): Promise<Recall> {
    return recall(this.#store, this.#index, this.#branches(), prompt, budget);
  }

  /**
   * Rewords `note`, which is the version that `text` was made from. Whatever others have changed in
   * it since is kept; if they changed the same lines, it throws `CONFLICT`.
   */
  async edit(note: Note, text: string, { description = "" } = {}): Promise<Note> {
    const reworded = withContent(note, parseContent(text));
    const wanted = { ...reworded, description: describe(description) || reworded.description };
    return this.#change("edit", note, (current) => mergeNote(note.id, note, wanted, current));
  }

  /** A pinned note is given to the model in every turn. */
  async pin(selector: string, pinned = true): Promise<Note> {
    return this.#change(
      pinned ? "pin" : "unpin",
      this.get(selector),
      (current) => current && { ...current, pinned },
    );
  }

  /** Takes a note out of current memory. Earlier revisions keep it. */
  async forget(selector: string): Promise<Note> {
    return this.#change("forget", this.get(selector), () => null);
  }

  status(): ScopeStatus[] {
    return this.#branches().map(({ scope, ref, head, tree }) => {
      const notes = [...notesIn(this.#store, tree)];
      const counts = { notes: notes.length, pinned: notes.filter(({ pinned }) => pinned).length };
      return { scope, branch: ref.replace("refs/heads/", ""), revision: head ?? null, ...counts };
    });
  }

  export(): MemoryExport {
    const branches = this.#branches();
    const revisions = Object.fromEntries(branches.map(({ scope, head }) => [scope, head ?? null]));
    const notes = branches.flatMap(({ tree }) => [...notesIn(this.#store, tree)]);
    return { format: 1, revisions, notes: notes.sort(newestFirst) };
  }

  /** Imports a folder of Markdown notes. Importing it again brings only what has changed. */
  async import(path: string): Promise<NoteImportReport> {
    const { readNoteFiles } = await import("./note-files.ts");
    const files = readNoteFiles(resolve(this.#where.cwd, path), this.#store.now());
    const project = await this.#register();
    return this.#store.transact((draft) => importNotes(draft, project, files, this.#store.now()));
  }

  /** Every change, newest first. */
  history(options: ScopeOptions & HistoryFilter = {}): Page<Revision> {
    return firstPage(filteredHistory(this.#store, this.#branches(options.scope), options), options);
  }

  /** One revision, with what it changed. */
  revision(selector: string): Revision & { changes: NoteChange[] } {
    const revision = findRevision(this.#store, this.#branches(), selector);
    return { ...revision, changes: changesOf(this.#store, revision) };
  }

  /** What changed from one revision to another of the same scope, or to now. */
  diff(from: string, to?: string): NoteChange[] {
    const branches = this.#branches();
    const start = findRevision(this.#store, branches, from);
    const end = to === undefined ? undefined : findRevision(this.#store, branches, to);
    if (end && end.scope !== start.scope) {
      throw new ReverieError(
        "INVALID_INPUT",
        "One revision is of the project's notes, and the other of the user's.",
        {
          hint: "Compare two revisions of the same scope.",
        },
      );
    }
    const head = end?.revision ?? branches.find(({ scope }) => scope === start.scope)?.head;
    return changesBetween(
      this.#store,
      treeOf(this.#store, start.revision),
      treeOf(this.#store, head),
    );
  }

  /** Each line of a note, with the revision that wrote it. */
  blame(selector: string): BlamedLine[] {
    const { id, scope } = this.get(selector);
    return this.#branches(scope).flatMap((branch) => blame(this.#store, branch, id));
  }

  /** Undoes one revision by adding another. It throws `CONFLICT` rather than lose a later edit. */
  async revert(selector: string): Promise<Revision> {
    const target = findRevision(this.#store, this.#branches(), selector);
    const ref = this.#ref(target.scope);
    return this.#store.transact((draft) =>
      readRevision(draft, revert(draft, ref, target, this.#store.now()), target.scope),
    );
  }

  /** Withdraws, from every project, the notes that the session with this id taught. */
  async retract(session: string): Promise<Note[]> {
    const refs = this.#allBranches(undefined).flatMap(({ ref, head }) => (head ? [ref] : []));
    if (refs.length === 0) return [];
    return this.#store.transact((draft) =>
      refs.flatMap((ref) => retract(draft, ref, session, this.#store.now())),
    );
  }

  /** Commits what `change` makes of the note as it is under the store's lock. */
  #change(
    kind: keyof typeof VERBS,
    note: Note,
    change: (current: Note | null) => Note | null,
  ): Promise<Note> {
    const { id, scope, source } = note;
    const ref = this.#ref(scope);
    return this.#store.transact((draft) => {
      const current = noteIn(draft, currentTree(draft, ref), id);
      const after = change(current);
      const result = after ?? current;
      if (!result) throw noSuchNote(id);
      const origin = kind === "add" ? { session: source.session, turn_id: source.turn_id } : {};
      const summary = `${VERBS[kind]}: ${result.description}`;
      commitNotes(draft, ref, [{ id, after }], { kind, summary, ...origin }, this.#store.now());
      return result;
    });
  }

  #branches(scope?: Scope): Branch[] {
    return branchesOf(this.#store, this.#project(), scope);
  }

  #allBranches(scope: Scope | undefined): Branch[] {
    const projects = [this.#project(), ...this.#projects.list().map(({ id }) => id)];
    const branches = projects.flatMap((project) => branchesOf(this.#store, project, scope));
    return [...new Map(branches.map((branch) => [branch.ref, branch])).values()];
  }

  #ref(scope: Scope): string {
    return memoryRef(scope, this.#project());
  }

  #project(): string {
    const { cwd, project } = this.#where;
    return project ? this.#projects.current(project) : this.#projects.locate(cwd).project;
  }

  async #register(): Promise<string> {
    if (!this.#where.project) await this.#projects.register(this.#where.cwd);
    return this.#project();
  }
}
