/** The notes that Claude Code keeps in `memory`, beside a project's transcripts. */

import { basename, dirname } from "node:path";
import { importNotes, type NoteImportReport } from "../../memory/import.ts";
import { readNoteFiles } from "../../memory/note-files.ts";
import { lineage } from "../../projects/folders.ts";
import { Draft } from "../../store/draft.ts";
import { openingRecords } from "../jsonl.ts";
import type { ImportContext } from "../storing/batch.ts";
import { cwdOf } from "./agent.ts";
import { peek, transcriptsIn } from "./neighbours.ts";

/** An absolute path, of Unix or Windows, with dashes for its punctuation. */
const ENCODED_PATH = /^(-|[A-Za-z]--)[\w-]*$/;
/** A longer name is cut here, and a hash is added. */
const LONGEST_NAME = 200;
const NO_PROJECT =
  "Nothing says which project it belongs to. Run `reverie memory import` on its folder, from that project.";

/** The memory folder that the file at `path` is a note of, if any. */
export function memoryFolderOf(path: string): string | undefined {
  if (!/\.(md|markdown)$/i.test(path)) return undefined;
  for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
    if (basename(folder) === "memory" && isProjectFolder(dirname(folder))) return folder;
  }
  return undefined;
}

function isProjectFolder(folder: string): boolean {
  const isSession = (path: string) => /^[\da-f-]{36}\.jsonl$/.test(basename(path));
  return ENCODED_PATH.test(basename(folder)) || transcriptsIn(folder).some(isSession);
}

export async function importMemory(
  context: ImportContext,
  folder: string,
  { dryRun = false }: { dryRun?: boolean | undefined } = {},
): Promise<NoteImportReport> {
  const { store, projects } = context;
  const files = readNoteFiles(folder, store, { lossless: true });
  const cwd = files.notes.length > 0 ? workplaceOf(context, dirname(folder)) : undefined;
  if (cwd === undefined) {
    const unplaced = files.notes.map(({ source }) => ({ path: source.path, reason: NO_PROJECT }));
    const skipped = [...files.skipped, ...unplaced];
    return { imported: [], updated: [], unchanged: [], skipped, failed: files.failed };
  }
  const { project } = dryRun ? projects.locateRecorded(cwd) : await projects.registerRecorded(cwd);
  const write = (draft: Draft) => importNotes(draft, project, files, store.now());
  return dryRun ? write(new Draft(store)) : store.transact(write);
}

/** The name of a project's folder cannot be decoded, but it can confirm a path from elsewhere. */
function workplaceOf({ projects, cwd }: ImportContext, projectFolder: string): string | undefined {
  const name = encode(basename(projectFolder));
  const matching = (folders: string[]) =>
    folders.flatMap(lineage).filter((folder) => encode(folder) === name);
  const recorded = transcriptsIn(projectFolder).flatMap((path) => recordedCwd(path) ?? []);
  // Notes outlive transcripts, which Claude Code deletes after a month.
  const known = () => [cwd, ...projects.list().flatMap(({ folders }) => folders)];
  const candidates = [() => matching(recorded), () => recorded, () => matching(known())];
  for (const candidate of candidates) {
    const [first, ...others] = new Set(candidate());
    if (first !== undefined) return others.length === 0 ? first : undefined;
  }
  return undefined;
}

function recordedCwd(path: string): string | undefined {
  return peek(path, (file) => openingRecords(file).map(cwdOf).find(Boolean));
}

function encode(path: string): string {
  return path.replace(/[^A-Za-z\d]/g, "-").slice(0, LONGEST_NAME);
}
