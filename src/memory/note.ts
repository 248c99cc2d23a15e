import { ReverieError } from "../base/errors.ts";
import { bareOf, shortId } from "../base/ids.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { compareText, oneLine, quote } from "../base/text.ts";
import { parseStored } from "../store/objects/json.ts";
import { damaged } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import type { Mode } from "./parts/modes.ts";

/** The types of shared note: those that any model may be given. */
export const NOTE_TYPES = ["project", "user", "feedback", "reference"] as const;
export type NoteType = (typeof NOTE_TYPES)[number];

/** Skills, and a part's `private` notes and `history`, are kept and audited as notes too. */
export type AnyNoteType = NoteType | "skill" | "private" | "history";

/**
 * Each is a branch. `user` notes go to all projects, and the rest stay in theirs. The parts'
 * history changes with every turn, so it has a branch of its own, where it buries nothing.
 */
export const SCOPES = ["project", "user", "parts"] as const;
export type Scope = (typeof SCOPES)[number];
export const SHARED_SCOPES = ["project", "user"] as const;

/** The part or relationship that alone sees a note. */
export interface Owner {
  mode: Mode;
  id: string;
}

/** Where a note came from. */
export interface NoteSource {
  /** `model` is a model in the course of a turn. */
  kind: "user" | "import" | "dream" | "model";
  session: string | null;
  turn_id: string | null;
  /** The dream that wrote it and, for a part's reflection, every session that the dream read. */
  dream?: string;
  sessions?: string[];
  /** The file that it was imported from, and a hash of what that held. */
  path?: string;
  digest?: string;
}

export interface Note {
  id: string;
  type: AnyNoteType;
  scope: Scope;
  /** One line, for lists. */
  description: string;
  /** Markdown. */
  content: string;
  /** A pinned note is given to the model in every turn. */
  pinned: boolean;
  source: NoteSource;
  created_at: string;
  /** Only a skill has these two. No model is given one until it is enabled. */
  name?: string;
  enabled?: boolean;
  /** Only `private` notes and `history` have one. */
  part?: Owner;
}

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

/** Where a note is to be kept. */
type Keeper = Pick<Store, "now" | "redactor">;

export const FOLDERS = { shared: "notes", skills: "skills", parts: "parts" } as const;
const DESCRIPTION_LIMIT = 120;

export function newNote(text: string, options: AddOptions, store: Keeper): Note {
  const { type = "project", pinned = false, session = null, turnId = null } = options;
  if (!NOTE_TYPES.includes(type)) {
    throw new ReverieError("INVALID_INPUT", `${quote(type)} is not a type of note.`, {
      hint: `Use one of ${NOTE_TYPES.join(", ")}.`,
    });
  }
  const source = { kind: "user", session, turn_id: turnId } as const;
  return { ...noteOf(text, { type, source, description: options.description }, store), pinned };
}

/** A new note of any type, redacted. Without a description, the start of its text stands for it. */
export function noteOf(
  text: string,
  fields: Pick<Note, "type" | "source" | "name" | "enabled" | "part"> & {
    description?: string | undefined;
  },
  store: Keeper,
): Note {
  const content = parseContent(store.redactor.data(text));
  const { type, description = "", ...others } = fields;
  return {
    id: newNoteId(),
    type,
    scope: scopeOf(type),
    description: describe(store.redactor.data(description)) || describe(content),
    content,
    pinned: false,
    ...others,
    created_at: new Date(store.now()).toISOString(),
  };
}

/** A description that was only the start of the note follows its new content. */
export function withContent(note: Note, content: string): Note {
  return {
    ...note,
    content,
    description: hasOwnDescription(note) ? note.description : describe(content),
  };
}

export function hasOwnDescription({ description, content }: Note): boolean {
  return description !== describe(content);
}

export function newestFirst(a: Note, b: Note): number {
  return compareText(b.created_at, a.created_at) || compareText(a.id, b.id);
}

export function newNoteId(entropy?: Uint8Array): string {
  return shortId("note", entropy);
}

/** The first two characters of an id spread shared notes evenly over 1,024 folders. */
export function sharedPath(id: string): string {
  const bare = bareOf(id);
  return `${FOLDERS.shared}/${bare.charAt(0)}/${bare.charAt(1)}/${id}.md`;
}

/** A part's notes are filed by date, so that the latest are found without reading the others. */
export function pathOf({ id, type, part, created_at }: Note): string {
  if (type === "skill") return `${FOLDERS.skills}/${bareOf(id).charAt(0)}/${id}.md`;
  if (!part) return sharedPath(id);
  const [month, day] = [created_at.slice(0, 7), created_at.slice(8, 10)];
  return `${ownerFolder(part)}/${month}/${day}/${created_at.slice(11).replace(/\D/g, "")}-${id}.md`;
}

export function ownerFolder({ mode, id }: Owner): string {
  return `${FOLDERS.parts}/${mode}/${id}`;
}

/** The id of the note at `path`, unless that is another kind of file. */
export function idInPath(path: string): string | undefined {
  return path.endsWith(".md") ? path.slice(path.lastIndexOf("note_"), -".md".length) : undefined;
}

export function scopeOf(type: AnyNoteType): Scope {
  return type === "user" ? "user" : type === "history" ? "parts" : "project";
}

export function parseContent(text: string): string {
  if (Buffer.byteLength(text) > LARGEST.note) {
    throw new ReverieError("TOO_LARGE", `The note is over the limit of ${shownLimit("note")}.`, {
      hint: "Keep each note to one fact, and point to a file for the details.",
    });
  }
  // Deeper indentation is kept, since it makes a block of code.
  const content = Buffer.from(text)
    .toString()
    .replace(/\r\n/g, "\n")
    .replace(/^(\s*\n)?( {1,3}(?=\S))?/, "")
    .trimEnd();
  if (content !== "") return content;
  throw new ReverieError("INVALID_INPUT", "The note is empty.", { hint: "Say what to remember." });
}

export function describe(text: string): string {
  return oneLine(text, DESCRIPTION_LIMIT);
}

/** Markdown with front matter. Each value is JSON on one line, which is also YAML. */
export function encodeNote({ content, scope, ...fields }: Note): Buffer {
  const lines = Object.entries(fields)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .sort();
  return Buffer.from(`---\n${lines.join("")}---\n\n${content}\n`);
}

export function decodeNote(file: Buffer): Note {
  const text = file.toString();
  const end = text.indexOf("\n---\n");
  if (!text.startsWith("---\n") || end < 0) throw damaged("a note has no front matter");
  const members = text
    .slice(4, end)
    .split("\n")
    .map((line) => line.replace(/^\w+/, '"$&"'));
  const { id, type, description, ...rest } = parseStored(`{${members.join()}}`) as Omit<
    Note,
    "scope" | "content"
  >;
  return {
    id,
    type,
    scope: scopeOf(type),
    description,
    content: text.slice(end + 6, -1),
    ...rest,
  };
}
