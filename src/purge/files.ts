/** The files under the home that are not git's objects. */

import { createReadStream, readdirSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { explainSystemError, hasCode, unlessMissing } from "../base/errors.ts";
import { syncFolder } from "../base/sync-folder.ts";
import { listFolder, removeTree } from "../store/disk/files.ts";
import { layoutOf } from "../store/layout.ts";
import type { Store } from "../store/store.ts";
import type { Holdings } from "./holdings.ts";
import type { Needle } from "./text/needle.ts";

/** Each index, and the locks that its users hold, outermost first. */
const INDEX_LOCKS = new Map([
  ["search", ["search-build", "search"]],
  ["catalog", ["catalog"]],
  ["notes", ["notes"]],
  ["imports", ["ledger"]],
]);
const INDEX_PATIENCE_MS = 10 * 60_000;
const MOST_REMOVALS = 20;

const setAsideFolder = ({ gitDir }: Store) => layoutOf(gitDir).setAside;

export function countSetAside(store: Store): number {
  const folder = setAsideFolder(store);
  try {
    return listFolder(store.disk, folder).length;
  } catch (error) {
    throw explainSystemError(error, folder);
  }
}

export function dropSetAside(store: Store): void {
  const folder = setAsideFolder(store);
  if (!store.disk.stat(folder)) return;
  removeTree(store.disk, folder);
  store.disk.syncFolder(dirname(folder));
}

/** All of it is derived. An index holds words in pieces, so it cannot be searched for the text. */
export async function dropIndexes({ store, indexFolder }: Holdings, signal?: AbortSignal) {
  const holding = ([lock, ...inner]: string[], work: () => void): Promise<void> | void =>
    lock
      ? store.withLock(lock, () => holding(inner, work), { signal, patienceMs: INDEX_PATIENCE_MS })
      : work();
  // One that is being built may have no folder yet.
  const present = unlessMissing(() => readdirSync(indexFolder)) ?? [];
  for (const name of new Set([...INDEX_LOCKS.keys(), ...present]))
    await holding(INDEX_LOCKS.get(name) ?? [], () => remove(join(indexFolder, name)));
}

export interface FileFindings {
  scanned: number;
  /** The user's own files that hold the text. It is taken out of these paths too. */
  holding: string[];
  unreadable: string[];
}

/** Deletes any log of diagnostics that holds the text, and changes no other file. */
export async function searchHome(
  { home, store }: Holdings,
  needle: Needle,
  signal?: AbortSignal,
): Promise<FileFindings> {
  const findings: FileFindings = { scanned: 0, holding: [], unreadable: [] };
  const unreadable = (path: string) => findings.unreadable.push(needle.scrub(path));
  for (const path of filesBelow(home, join(store.gitDir, "objects"), unreadable)) {
    signal?.throwIfAborted();
    findings.scanned++;
    try {
      if (!needle.isIn(Buffer.from(path.slice(home.length))) && !(await holds(path, needle)))
        continue;
    } catch (error) {
      if (hasCode(error, "EACCES", "EPERM")) unreadable(path);
      else if (!hasCode(error, "ENOENT")) throw explainSystemError(error, needle.scrub(path));
      continue;
    }
    if (path.startsWith(join(home, "diagnostics.log"))) remove(path);
    // What the store holds is proved object by object, where chance digits do not count.
    else if (!/^(packed-refs|refs\/|reverie\/)/.test(relative(store.gitDir, path)))
      findings.holding.push(needle.scrub(path));
  }
  return findings;
}

async function holds(path: string, needle: Needle): Promise<boolean> {
  let tail = Buffer.alloc(0);
  for await (const piece of createReadStream(path, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([tail, piece as Buffer]);
    if (needle.isIn(bytes)) return true;
    tail = bytes.subarray(-needle.reach);
  }
  return false;
}

/** Links are not followed. */
function* filesBelow(
  folder: string,
  except?: string,
  onForbidden?: (folder: string) => void,
): Generator<string> {
  let entries;
  try {
    entries = unlessMissing(() => readdirSync(folder, { withFileTypes: true }));
  } catch (error) {
    if (!onForbidden || !hasCode(error, "EACCES", "EPERM")) throw error;
    onForbidden(folder);
  }
  for (const entry of entries ?? []) {
    const path = join(folder, entry.name);
    if (entry.isFile()) yield path;
    else if (entry.isDirectory() && path !== except) yield* filesBelow(path, except, onForbidden);
  }
}

/** Durably, or a power cut could bring back what a finished purge erased. */
function remove(path: string, attempt = 1): void {
  try {
    rmSync(path, { recursive: true, force: true });
    unlessMissing(() => syncFolder(dirname(path)));
  } catch (error) {
    // A scan saves its cache under no lock. Node's own retries would not list the folder again.
    if (hasCode(error, "ENOTEMPTY") && attempt < MOST_REMOVALS) remove(path, attempt + 1);
    else throw explainSystemError(error, path);
  }
}
