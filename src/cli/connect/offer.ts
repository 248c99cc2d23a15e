/** The notes that a Claude Code session starts with. */

import { readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { memoryText, noteElement } from "../../agent/background.ts";
import { clip, plural } from "../../base/text.ts";
import { memoryFolderOf } from "../../importers/claude-code/memory.ts";
import { textIn } from "../../importers/fields.ts";
import { parseObject } from "../../importers/jsonl.ts";
import { stampOf } from "../../importers/stamp.ts";
import type { Memory } from "../../memory/memory.ts";
import type { Note } from "../../memory/note.ts";
import { unlessUnreachable } from "../../projects/folders.ts";
import { fromHome } from "../import/places.ts";
import { jsonText } from "../output.ts";
import { claudePaths } from "./claude-code.ts";

/** Claude Code's limit for a hook's output. */
const MOST_CHARACTERS = 10_000;
/** For the JSON, the introduction and the count of what is left out. */
const FRAME_CHARACTERS = 500;
const LONGEST_NOTE = { pinned: 6000, other: 2000 };

/** The hook's output, which is empty if there is nothing to offer. Pinned notes come first, then the newest. */
export function offerOf(memory: Memory): string {
  const isClaudes = claudesOwn();
  const notes = memory.list({ limit: 0 }).items.filter((note) => !isClaudes(note));
  let room = MOST_CHARACTERS - FRAME_CHARACTERS;
  const given: Note[] = [];
  for (const note of notes.sort((a, b) => Number(b.pinned) - Number(a.pinned))) {
    const content = clip(
      memory.site.store.redactor.text(note.content),
      LONGEST_NOTE[note.pinned ? "pinned" : "other"],
    );
    // The two quotes stand for the escaped line end.
    const size = jsonText(noteElement({ ...note, content })).length;
    if (size > room) continue;
    room -= size;
    given.push({ ...note, content });
  }
  const text = memoryText(given);
  if (!text) return "";
  const left = notes.length - given.length;
  const rest = left > 0 ? `\nreverie's recall tool can search ${plural(left, "more note")}.` : "";
  const hookSpecificOutput = { hookEventName: "SessionStart", additionalContext: text + rest };
  return `${jsonText({ hookSpecificOutput })}\n`;
}

/** Tells the notes that were imported from Claude Code's files, which it loads by itself. */
function claudesOwn(): (note: Note) => boolean {
  const { folder, settings } = claudePaths();
  const text = stampOf(settings).state && unlessUnreachable(() => readFileSync(settings, "utf8"));
  const moved = textIn(parseObject(text ?? "")?.autoMemoryDirectory);
  const folders = [folder, ...(moved ? [fromHome(moved)] : [])];
  return ({ source: { path } }) =>
    path !== undefined &&
    (folders.some((own) => path.startsWith(join(own, sep))) ||
      // The path of a part of a long file has more after the file's name.
      memoryFolderOf(join(dirname(path), "MEMORY.md")) !== undefined);
}
