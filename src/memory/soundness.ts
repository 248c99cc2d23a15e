/**
 * History can hold a malformed file that came from another store. A sync leaves it out of the
 * branch's tip, and whoever reads the revisions before that takes it as absent.
 */

import { hasCode } from "../base/errors.ts";
import { parseStored } from "../store/objects/json.ts";
import { decodeNote, NOTE_TYPES, scopeOf, type Note } from "./note.ts";
import type { Members, Part } from "./parts/membership.ts";
import { MODES } from "./parts/modes.ts";

type Fields = Partial<Record<string, unknown>>;

const fieldsOf = (value: unknown) => (value ?? {}) as Fields;
const isText = (value: unknown) => typeof value === "string";
const matches = (pattern: RegExp, value: unknown) => isText(value) && pattern.test(value);

export function soundNote(file: Buffer): Note | null {
  const note = unlessMalformed(() => decodeNote(file));
  return isNote(note) ? note : null;
}

export function soundMembers(file: Buffer): Members | undefined {
  const { edition, parts } = fieldsOf(unlessMalformed(() => parseStored(file)));
  if (typeof edition !== "number" || !Array.isArray(parts) || !parts.every(isPart))
    return undefined;
  return new Set(parts.map(({ id }) => id)).size === parts.length ? { edition, parts } : undefined;
}

/** Written out, not as a schema, since every turn reads notes. */
export function isNote(value: unknown): value is Note {
  const note = fieldsOf(value);
  return (
    matches(/^note_[0-9a-z]{2,64}$/, note.id) &&
    fitsItsType(note) &&
    note.scope === scopeOf(note.type as Note["type"]) &&
    isText(note.description) &&
    isText(note.content) &&
    typeof note.pinned === "boolean" &&
    isText(note.created_at) &&
    !Number.isNaN(Date.parse(note.created_at)) &&
    isSource(fieldsOf(note.source))
  );
}

export function isPart(value: unknown): value is Part {
  const { id, name, role, instruction, active } = fieldsOf(value);
  return (
    matches(/^\w+$/, id) && [name, role, instruction].every(isText) && typeof active === "boolean"
  );
}

export function unlessMalformed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (hasCode(error, "DAMAGED")) return undefined;
    throw error;
  }
}

function fitsItsType({ type, name, enabled, part, created_at }: Fields): boolean {
  if (type === "skill") return isText(name) && typeof enabled === "boolean" && !part;
  if (name !== undefined || enabled !== undefined) return false;
  if (type !== "private" && type !== "history")
    return NOTE_TYPES.some((known) => known === type) && !part;
  // These make up its path.
  const { mode, id } = fieldsOf(part);
  const isDated = matches(/^\d{4}-\d\d-\d\dT/, created_at);
  return MODES.some((known) => known === mode) && matches(/^\w+$/, id) && isDated;
}

function isSource({ kind, session, turn_id, dream, path, digest, sessions = [] }: Fields): boolean {
  return (
    isText(kind) &&
    [session, turn_id].every((value) => value === null || isText(value)) &&
    [dream, path, digest].every((value) => isText(value ?? "")) &&
    Array.isArray(sessions) &&
    sessions.every(isText)
  );
}
