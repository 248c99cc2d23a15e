import { ReverieError } from "../base/errors.ts";
import { firstPage, type Page, type PageOptions } from "../base/page.ts";
import { onlyMatch } from "../base/selection.ts";
import { compareText, quote } from "../base/text.ts";
import type { Projects } from "../projects/projects.ts";
import { currentTree, treeOf } from "../store/branch.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import { readAs } from "../store/objects/object.ts";
import { editTree, findPath, walkFiles } from "../store/objects/tree.ts";
import type { Store } from "../store/store.ts";
import {
  bareId,
  decodeNote,
  describe,
  encodeNote,
  newNoteId,
  NOTE_TYPES,
  notePath,
  NOTES_FOLDER,
  parseContent,
  scopeOf,
  SCOPES,
  type Note,
  type NoteType,
  type Scope,
} from "./note.ts";
import { commitRevision, memoryRef, revisionsFrom, type Revision } from "./revisions.ts";

export interface AddOptions {
  /** `project` unless given. */
  type?: NoteType | undefined;
  pinned?: boolean | undefined;
  /** The start of the note unless given. */
  description?: string | undefined;
  /** The session, and the turn in it, that taught the note. */
  session?: string | undefined;
  turnId?: string | undefined;
}

export interface ScopeOptions extends PageOptions {
  /** Both unless given. */
  scope?: Scope | undefined;
}

export interface NoteListOptions extends ScopeOptions {
  /** Every project's notes. */
  all?: boolean | undefined;
  /** The id of the project to list, in place of the folder's. */
  project?: string | undefined;
}

/** The notes that one folder's sessions are given: its project's, and the user's own. */
export class Memory {
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #cwd: string;

  /** @internal */
  constructor(store: Store, projects: Projects, cwd: string) {
    this.#store = store;
    this.#projects = projects;
    this.#cwd = cwd;
  }

  async add(text: string, options: AddOptions = {}): Promise<Note> {
    const { type = "project", pinned = false } = options;
    if (!NOTE_TYPES.includes(type)) {
      throw new ReverieError("INVALID_INPUT", `${quote(type)} is not a type of note.`, {
        hint: `Use one of ${NOTE_TYPES.join(", ")}.`,
      });
    }
    const content = parseContent(text);
    const note: Note = {
      id: newNoteId(),
      type,
      scope: scopeOf(type),
      description: describe(options.description ?? "") || describe(content),
      content,
      pinned,
      source: { kind: "user", session: options.session ?? null, turn_id: options.turnId ?? null },
      created_at: new Date(this.#store.now()).toISOString(),
    };
    const { project } = await this.#projects.register(this.#cwd);
    await this.#store.transact((draft) => this.#commit(draft, project, "add", note));
    return note;
  }

  /** Newest first. */
  list(options: NoteListOptions = {}): Page<Note> {
    const projects = options.all ? this.#projects.list().map(({ id }) => id) : [];
    const own = options.project ? this.#projects.current(options.project) : this.#project();
    const refs = [own, ...projects].flatMap((project) =>
      scopesOf(options).map((scope) => memoryRef(scope, project)),
    );
    // Projects that were linked and parted again hold the same notes.
    const found = [...new Set(refs)].flatMap((ref) => readNotes(this.#store, ref));
    const notes = [...new Map(found.map((note) => [note.id, note])).values()];
    notes.sort((a, b) => compareText(b.created_at, a.created_at) || compareText(a.id, b.id));
    return firstPage(notes, options);
  }

  /** `selector` is an id or a unique start of one, with or without `note_`. */
  get(selector: string): Note {
    return findNote(this.#store, this.#project(), selector);
  }

  /** Takes a note out of current memory. Earlier revisions keep it. */
  async forget(selector: string): Promise<Note> {
    const project = this.#project();
    const { id } = findNote(this.#store, project, selector);
    return this.#store.transact((draft) => {
      const note = findNote(draft, project, id);
      this.#commit(draft, project, "forget", note);
      return note;
    });
  }

  /** Every change, newest first. */
  history(options: ScopeOptions = {}): Page<Revision> {
    const project = this.#project();
    const heads = scopesOf(options).map((scope): [Scope, string | undefined] => [
      scope,
      this.#store.ref(memoryRef(scope, project)),
    ]);
    return firstPage(revisionsFrom(this.#store, heads), options);
  }

  #commit(draft: Draft, project: string, kind: "add" | "forget", note: Note): void {
    const ref = memoryRef(note.scope, project);
    const parent = draft.ref(ref);
    const file = kind === "add" ? draft.write("blob", encodeNote(note)) : null;
    const tree = editTree(draft, treeOf(draft, parent), [[notePath(note.id), file]]);
    const summary = `${kind === "add" ? "Remember" : "Forget"}: ${note.description}`;
    commitRevision(
      draft,
      ref,
      { tree, parents: [parent], kind, summary, note: note.id },
      this.#store.now(),
    );
  }

  #project(): string {
    return this.#projects.locate(this.#cwd).project;
  }
}

function scopesOf({ scope }: ScopeOptions): readonly Scope[] {
  if (scope === undefined) return SCOPES;
  if (SCOPES.includes(scope)) return [scope];
  throw new ReverieError("INVALID_INPUT", `${quote(scope)} is not a scope of memory.`, {
    hint: `Use ${SCOPES.join(" or ")}.`,
  });
}

/** The notes on a branch whose ids start with `prefix`. Only their folders are opened. */
function readNotes(reader: RefReader, ref: string, prefix = ""): Note[] {
  const path = [NOTES_FOLDER, ...Array.from(prefix.slice(0, 2))].join("/");
  const folder = findPath(reader, currentTree(reader, ref), path);
  return Array.from(walkFiles(reader, folder), ([, blob]) =>
    decodeNote(readAs(reader, blob, "blob")),
  ).filter(({ id }) => bareId(id).startsWith(prefix));
}

function findNote(reader: RefReader, project: string, selector: string): Note {
  const prefix = bareId(selector);
  const matches =
    prefix === ""
      ? []
      : SCOPES.flatMap((scope) => readNotes(reader, memoryRef(scope, project), prefix));
  const note = onlyMatch(selector, matches, "note", ({ id }) => id);
  if (note) return note;
  throw new ReverieError("NOT_FOUND", `No note matches ${quote(selector)}.`, {
    hint: "`reverie memory list` shows the current notes, and `reverie memory history` the forgotten ones.",
  });
}
