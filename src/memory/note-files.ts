/** Reads folders of Markdown notes, as Claude Code and Koder keep them. */

import { hash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse } from "yaml";
import { FRONT_MATTER } from "../base/markdown.ts";
import { explainSystemError, messageOf, ReverieError, unlessMissing } from "../base/errors.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { isYamlTooDeep } from "../base/yaml.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Store } from "../store/store.ts";
import { describe, newNoteId, NOTE_TYPES, parseContent, scopeOf, type Note } from "./note.ts";

export interface NoteFiles {
  notes: (Note & { source: { path: string } })[];
  skipped: { path: string; reason: string }[];
  failed: { path: string; reason: string }[];
}

export interface NoteFileOptions {
  /**
   * For files that nobody is going to tidy up first. One that is too long becomes several notes,
   * and an index becomes a note if it says anything that the files it lists do not.
   */
  lossless?: boolean;
}

const INDEX_ENTRY = /^\s*[-*] +\[[^\]]*\]\(([^)]+\.md)\)[\s:–—-]*(.*)/;

/** `path` is a folder, searched to any depth, or one file. A file that fails stops no other. */
export function readNoteFiles(
  path: string,
  store: Pick<Store, "now" | "redactor">,
  options: NoteFileOptions = {},
): NoteFiles {
  const root = unlessMissing(() => realpathSync(path));
  if (!root)
    throw new ReverieError("NOT_FOUND", `There is nothing at ${path}.`, {
      hint: "Name a folder of Markdown notes.",
    });
  const now = store.now();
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
      const notes = readNoteFile(file, now, store.redactor, options);
      if (typeof notes === "string") found.skipped.push({ path: file, reason: notes });
      else found.notes.push(...notes);
    } catch (error) {
      found.failed.push({ path: file, reason: messageOf(explainSystemError(error, file)) });
    }
  };
  visit(root, statSync(root).isDirectory());
  return found;
}

/** The notes in a file, or why it holds none. */
function readNoteFile(
  path: string,
  now: number,
  redactor: Redactor,
  { lossless }: NoteFileOptions,
): NoteFiles["notes"] | string {
  if (!/\.(md|markdown)$/i.test(path)) return "It is not a Markdown file.";
  const stats = statSync(path);
  if (!stats.isFile()) return "It is not a regular file.";
  if (stats.size > (lossless ? LARGEST.splitNoteFile : LARGEST.noteFile))
    throw new Error(
      `It is over the limit of ${shownLimit(lossless ? "splitNoteFile" : "note")} for a note.`,
    );

  const text = redactor
    .text(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)))
    .replace(/\r\n?/g, "\n")
    .replace(/^\s*\n/, "");
  const [front = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  // Parsing takes time by the square of the keys, and no real front matter is so long.
  const fields = yaml.length > LARGEST.note ? {} : parseFields(yaml);
  // Prose between two rules is part of the note.
  const body =
    yaml.trim() === "" || Object.keys(fields).length > 0 ? text.slice(front.length) : text;
  if (body.trim() === "") return "It is empty.";
  if (
    basename(path) === "MEMORY.md" &&
    isIndex(body) &&
    !(lossless && saysMore(body, dirname(path)))
  )
    return "It is only an index of other notes.";

  const stated = fields.type ?? (fields.metadata as { type?: unknown } | null | undefined)?.type;
  const type = NOTE_TYPES.find((known) => known === stated) ?? "project";
  const parts = (lossless ? partsOf(body) : [body]).map(parseContent);
  const pathOf = (part: number) => (part === 0 ? path : `${path}#${part + 1}`);
  return parts.map((content, part) => ({
    id: newNoteId(hash("sha256", `${scopeOf(type)} ${pathOf(part)}`, "buffer")),
    type,
    scope: scopeOf(type),
    description:
      (typeof fields.description === "string" && describe(fields.description)) || describe(content),
    content,
    pinned: fields.pinned === true,
    source: { kind: "import", session: null, turn_id: null, path: pathOf(part) },
    created_at: new Date(Math.max(0, Math.min(stats.mtimeMs, now))).toISOString(),
  }));
}

/** Cuts `body` into the largest pieces that fit a note, at the end of a line where there is one. */
function partsOf(body: string): string[] {
  const parts: string[] = [];
  const room = new Uint8Array(LARGEST.note);
  for (let rest = body; rest !== "";) {
    const { read } = new TextEncoder().encodeInto(rest, room);
    const end = read === rest.length ? read : rest.lastIndexOf("\n", read - 1) + 1 || read;
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return parts.filter((part) => part.trim() !== "");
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
    return isYamlTooDeep(yaml) ? fallback : parse(yaml, { logLevel: "error" });
  } catch {
    return fallback;
  }
}

function isIndex(body: string): boolean {
  return body.split("\n").every((line) => /^\s*(#|$)/.test(line) || INDEX_ENTRY.test(line));
}

/** Whether an entry of `index` has a remark that its file lacks, or a heading stands for a fact. */
function saysMore(index: string, folder: string): boolean {
  const lines = index.split("\n").filter((line) => line.trim() !== "");
  const files = new Set(readdirSync(folder));
  return lines.some((line, position) => {
    const [, name, remark = ""] = INDEX_ENTRY.exec(line) ?? [];
    if (!name) return position > 0 && !INDEX_ENTRY.test(lines[position + 1] ?? "");
    const path = join(folder, name);
    const stats = files.has(name) ? statSync(path, { throwIfNoEntry: false }) : undefined;
    const isReadable = stats?.isFile() && stats.size <= LARGEST.splitNoteFile;
    return !isReadable || !readFileSync(path, "utf8").includes(remark.trim());
  });
}
