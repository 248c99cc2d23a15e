import { hash } from "node:crypto";
import { PURGED } from "../base/purged.ts";
import { plural } from "../base/text.ts";
import type { Draft } from "../store/draft.ts";
import { branchesOf, type Branch } from "./branches.ts";
import { commitChanges } from "./changes.ts";
import { forgottenIds } from "./history.ts";
import type { NoteFiles } from "./note-files.ts";
import type { Note } from "./note.ts";
import { purgedTest } from "./purged.ts";
import { notesIn, type NoteChange } from "./notes.ts";

/** The first three lists hold note ids. */
export interface NoteImportReport extends Omit<NoteFiles, "notes"> {
  imported: string[];
  updated: string[];
  unchanged: string[];
}

/**
 * Commits the notes of `files`, in one revision for each scope. A file that was imported before
 * updates its note, unless that has been edited or forgotten here.
 */
export function importNotes(
  draft: Draft,
  project: string,
  files: NoteFiles,
  time: number,
): NoteImportReport {
  const { notes, skipped, failed } = files;
  const report: NoteImportReport = { imported: [], updated: [], unchanged: [], skipped, failed };
  const branches = branchesOf(draft, project);
  const { byPath, byDigest, forgotten } = earlierImports(draft, branches);

  const wasPurged = purgedTest(draft, project, [...byPath.values()]);

  const changes: NoteChange[] = [];
  for (const file of notes) {
    const { path } = file.source;
    const note = { ...file, source: { ...file.source, digest: digestOf(file) } };
    // A file that was only moved is known by what it holds.
    const before = byPath.get(path) ?? byDigest.get(note.source.digest);
    const mayBePurged = !before || before.content.includes(PURGED);
    if (mayBePurged && wasPurged(note))
      skipped.push({ path, reason: "It holds something that was purged." });
    else if (before?.source.digest === note.source.digest) report.unchanged.push(before.id);
    else if (!before && forgotten.has(note.id))
      skipped.push({ path, reason: "Its note was forgotten." });
    else if (before && before.source.digest !== digestOf(before)) {
      skipped.push({
        path,
        reason: `Both it and ${before.id} have changed, so the note was kept.`,
      });
    } else {
      // A note that changes scope moves to the other branch, under another id.
      if (before && before.id !== note.id) changes.push({ id: before.id, before, after: null });
      changes.push({
        id: note.id,
        before: null,
        after: { ...note, pinned: note.pinned || before?.pinned === true },
      });
      report[before ? "updated" : "imported"].push(note.id);
    }
  }

  for (const { scope, ref } of branches) {
    const own = changes.filter(({ before, after }) => (after ?? before)?.scope === scope);
    commitChanges(
      draft,
      ref,
      own,
      { kind: "import", summary: `Import ${plural(own.length, "note")}` },
      time,
    );
  }
  return report;
}

function earlierImports(draft: Draft, branches: Branch[]) {
  const notes = branches.flatMap(({ tree }) => [...notesIn(draft, tree)]);
  return {
    byPath: new Map(notes.map((note) => [note.source.path, note])),
    byDigest: new Map(notes.map((note) => [note.source.digest, note])),
    forgotten: forgottenIds(draft, branches),
  };
}

function digestOf({ type, description, content }: Note): string {
  return hash("sha256", [type, description, content].join("\n")).slice(0, 16);
}
