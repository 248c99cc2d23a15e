import { randomBytes } from "node:crypto";
import { ReverieError } from "../base/errors.ts";
import { base32 } from "../base/ids.ts";
import { compareText, oneLine, quote } from "../base/text.ts";
import { parseStored } from "../store/objects/json.ts";
import { damaged } from "../store/objects/object.ts";

export const NOTE_TYPES = ["project", "user", "feedback", "reference"] as const;
export type NoteType = (typeof NOTE_TYPES)[number];

/** `user` notes are shared by all projects. The other types stay in theirs. */
export const SCOPES = ["project", "user"] as const;
export type Scope = (typeof SCOPES)[number];

/** Where a note came from. */
export interface NoteSource {
  kind: "user" | "import";
  session: string | null;
  turn_id: string | null;
  /** The file that it was imported from, and a hash of what that held. */
  path?: string;
  digest?: string;
}

export interface Note {
  id: string;
  type: NoteType;
  scope: Scope;
  /** One line, for lists. */
  description: string;
  /** Markdown. */
  content: string;
  /** A pinned note is given to the model in every turn. */
  pinned: boolean;
  source: NoteSource;
  created_at: string;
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

export const NOTES_FOLDER = "notes";
const ID_PREFIX = "note_";
const NOTE_LIMIT_BYTES = 32 << 10;
const DESCRIPTION_LIMIT = 120;

export function newNote(text: string, options: AddOptions, now: number): Note {
  const { type = "project", pinned = false, session = null, turnId = null } = options;
  if (!NOTE_TYPES.includes(type)) {
    throw new ReverieError("INVALID_INPUT", `${quote(type)} is not a type of note.`, {
      hint: `Use one of ${NOTE_TYPES.join(", ")}.`,
    });
  }
  const content = parseContent(text);
  return {
    id: newNoteId(),
    type,
    scope: scopeOf(type),
    description: describe(options.description ?? "") || describe(content),
    content,
    pinned,
    source: { kind: "user", session, turn_id: turnId },
    created_at: new Date(now).toISOString(),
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

/** Pass a hash as `entropy` to get the same id every time. */
export function newNoteId(entropy: Uint8Array = randomBytes(12)): string {
  return ID_PREFIX + base32(entropy.subarray(0, 12)).toLowerCase();
}

/** What follows `note_` in an id, or in the start of one that a person typed. */
export function bareId(selector: string): string {
  return selector.toLowerCase().replace(new RegExp(`^${ID_PREFIX}`), "");
}

/** The first two characters of an id spread notes evenly over 1,024 folders. */
export function notePath(id: string): string {
  const bare = bareId(id);
  return `${NOTES_FOLDER}/${bare.charAt(0)}/${bare.charAt(1)}/${id}.md`;
}

export function scopeOf(type: NoteType): Scope {
  return type === "user" ? "user" : "project";
}

export function parseContent(text: string): string {
  if (Buffer.byteLength(text) > NOTE_LIMIT_BYTES) {
    throw new ReverieError("TOO_LARGE", "The note is over the limit of 32 KiB.", {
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
