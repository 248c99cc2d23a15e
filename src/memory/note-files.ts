/** Reads folders of Markdown notes, as Claude Code and Koder keep them. */

import { hash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { explainSystemError, messageOf, ReverieError, unlessMissing } from "../base/errors.ts";
import { describe, newNoteId, NOTE_TYPES, parseContent, scopeOf, type Note } from "./note.ts";

export interface NoteFiles {
  notes: (Note & { source: { path: string } })[];
  skipped: { path: string; reason: string }[];
  failed: { path: string; reason: string }[];
}

const FRONT_MATTER = /^---[ \t]*\n([^]*?\n)??---[ \t]*(?:\n|$)/;
/** Room for a note of the largest size, and for its front matter. */
const LARGEST_FILE_BYTES = 128 << 10;

/** `path` is a folder, searched to any depth, or one file. A file that fails stops no other. */
export function readNoteFiles(path: string, now: number): NoteFiles {
  const root = unlessMissing(() => realpathSync(path));
  if (!root)
    throw new ReverieError("NOT_FOUND", `There is nothing at ${path}.`, {
      hint: "Name a folder of Markdown notes.",
    });
  const found: NoteFiles = { notes: [], skipped: [], failed: [] };

  const visit = (file: string, isFolder: boolean) => {
    try {
      if (isFolder) {
        // A link to a folder is not followed, so there can be no loop.
        const entries = readdirSync(file, { withFileTypes: true }).filter(
          ({ name }) => !name.startsWith("."),
        );
        for (const entry of entries) visit(join(file, entry.name), entry.isDirectory());
        return;
      }
      const note = readNoteFile(file, now);
      if (typeof note === "string") found.skipped.push({ path: file, reason: note });
      else found.notes.push(note);
    } catch (error) {
      found.failed.push({ path: file, reason: messageOf(explainSystemError(error, file)) });
    }
  };
  visit(root, statSync(root).isDirectory());
  return found;
}

/** The note in a file, or why it holds none. */
function readNoteFile(path: string, now: number): NoteFiles["notes"][number] | string {
  if (!/\.(md|markdown)$/i.test(path)) return "It is not a Markdown file.";
  const stats = statSync(path);
  if (!stats.isFile()) return "It is not a regular file.";
  if (stats.size > LARGEST_FILE_BYTES)
    throw new Error("It is over the limit of 32 KiB for a note.");

  const text = new TextDecoder("utf-8", { fatal: true })
    .decode(readFileSync(path))
    .replace(/\r\n?/g, "\n")
    .replace(/^\s*\n/, "");
  const [front = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  const fields = parseFields(yaml);
  // Prose between two rules is part of the note.
  const body =
    yaml.trim() === "" || Object.keys(fields).length > 0 ? text.slice(front.length) : text;
  if (body.trim() === "") return "It is empty.";
  if (basename(path) === "MEMORY.md" && isIndex(body)) return "It is only an index of other notes.";

  const stated = fields.type ?? (fields.metadata as { type?: unknown } | null | undefined)?.type;
  const type = NOTE_TYPES.find((known) => known === stated) ?? "project";
  const content = parseContent(body);
  return {
    id: newNoteId(hash("sha256", `${scopeOf(type)} ${path}`, "buffer")),
    type,
    scope: scopeOf(type),
    description:
      (typeof fields.description === "string" && describe(fields.description)) || describe(content),
    content,
    pinned: fields.pinned === true,
    source: { kind: "import", session: null, turn_id: null, path },
    created_at: new Date(Math.max(0, Math.min(stats.mtimeMs, now))).toISOString(),
  };
}

/** Models write these files, and often leave a colon unquoted. Then each line is one field. */
function parseFields(yaml: string): Record<string, unknown> {
  const whole = parseOr(yaml, undefined);
  if (whole !== undefined)
    return typeof whole === "object" && !Array.isArray(whole) ? { ...whole } : {};
  const lines = Array.from(yaml.matchAll(/^\s*(\w+):[ \t]+(.*\S)/gm), ([, key = "", text = ""]) => {
    const value = parseOr(text, text);
    return [key, typeof value === "object" ? text : value] as const;
  });
  return Object.fromEntries(lines);
}

function parseOr(yaml: string, fallback: unknown): unknown {
  try {
    return parse(yaml, { logLevel: "error" });
  } catch {
    return fallback;
  }
}

function isIndex(body: string): boolean {
  return body.split("\n").every((line) => /^\s*(#|$)|^\s*[-*] +\[[^\]]*\]\([^)]+\.md\)/.test(line));
}
