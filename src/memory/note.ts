import { randomBytes } from "node:crypto";
import { ReverieError } from "../base/errors.ts";
import { base32 } from "../base/ids.ts";
import { oneLine } from "../base/text.ts";
import { parseStored } from "../store/objects/json.ts";
import { damaged } from "../store/objects/object.ts";

export const NOTE_TYPES = ["project", "user", "feedback", "reference"] as const;
export type NoteType = (typeof NOTE_TYPES)[number];

/** `user` notes are shared by all projects. The other types stay in theirs. */
export const SCOPES = ["project", "user"] as const;
export type Scope = (typeof SCOPES)[number];

/** Where a note came from. */
export interface NoteSource {
  kind: "user";
  session: string | null;
  turn_id: string | null;
}

export interface Note {
  id: string;
  type: NoteType;
  scope: Scope;
  /** One line, for lists. */
  description: string;
  /** Markdown. */
  content: string;
  /** A pinned note is given to the model before any other. */
  pinned: boolean;
  source: NoteSource;
  created_at: string;
}

export const NOTES_FOLDER = "notes";
const ID_PREFIX = "note_";
const NOTE_LIMIT_BYTES = 32 << 10;
const DESCRIPTION_LIMIT = 120;

export function newNoteId(): string {
  return ID_PREFIX + base32(randomBytes(12)).toLowerCase();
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
