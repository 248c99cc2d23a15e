/** Reading and replacing what is at one path. Neither ever follows a link. */

import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
  type Stats,
} from "node:fs";
import { explainSystemError, hasCode, ReverieError, unlessMissing } from "../base/errors.ts";
import { syncFolder } from "../base/sync-folder.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { hashObject, readAs, type ObjectReader } from "../store/objects/object.ts";
import { fileEntry, FOLDER, isFolder, type Entry } from "./entries.ts";
import { ancestorsOf, onDisk, shownPath, type RawPath } from "./paths.ts";

/** `unsaved` says why something is there that the store cannot hold. */
export type Found = { entry: Entry | null; bytes?: Buffer } | { unsaved: string };

/** Whether `root` is still a real folder. Nothing below it is safe to touch once a link leads there. */
export function isInPlace(root: string): boolean {
  return existsSync(`${root}/`) && realpathSync(root) === root;
}

/** A path that leads through a link or a file is absent. */
export function look(root: string, path: RawPath): Found {
  const file = onDisk(root, path);
  try {
    const stats = blockerOf(root, path) === undefined ? statOf(root, path) : undefined;
    if (!stats || stats.isDirectory()) return { entry: stats ? FOLDER : null };
    if (!stats.isFile() && !stats.isSymbolicLink()) return { unsaved: "is not a regular file" };
    if (stats.size > LARGEST.workspaceFile)
      return { unsaved: `is over ${shownLimit("workspaceFile")}` };
    const bytes = stats.isFile() ? readWithoutFollowing(file) : readlinkSync(file, "buffer");
    const blob = hashObject({ type: "blob", data: bytes });
    return { entry: stats.isFile() ? fileEntry(blob, stats.mode) : { kind: "link", blob }, bytes };
  } catch (error) {
    if (hasCode(error, "EACCES", "EPERM")) return { unsaved: "cannot be read" };
    throw error;
  }
}

/** Removes what is at `path`. A folder must be empty. */
export function remove(root: string, path: RawPath, entry: Entry): void {
  requireFolders(root, path);
  (isFolder(entry) ? rmdirSync : unlinkSync)(onDisk(root, path));
}

/**
 * Puts `entry` at `path`, in place of any file or link, in one step. A file keeps the owner and the
 * other permissions of the one that it replaces, and its bytes are on disk when this returns.
 */
export function put(root: string, path: RawPath, entry: Entry, reader: ObjectReader, tag: string) {
  requireFolders(root, path);
  if (entry.kind === "folder") {
    mkdirSync(onDisk(root, path));
    return;
  }
  const bytes = readAs(reader, entry.blob, "blob");
  const temporary = onDisk(root, temporaryBeside(path, tag));
  try {
    if (entry.kind === "link") symlinkSync(bytes, temporary);
    else writeNew(temporary, bytes, entry, statOf(root, path));
    renameSync(temporary, onDisk(root, path));
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Makes what was put at or removed from these paths survive a power cut. */
export function syncNames(root: string, changes: readonly { path: RawPath }[]): void {
  const folders = new Set(changes.map(({ path }) => path.slice(0, path.lastIndexOf("/") + 1)));
  try {
    for (const folder of folders) unlessMissing(() => syncFolder(onDisk(root, folder)));
  } catch (error) {
    throw explainSystemError(error, root);
  }
}

/** Removes what a `put` that was killed may have left. */
export function sweep(root: string, path: RawPath, tag: string): void {
  if (blockerOf(root, path) === undefined)
    rmSync(onDisk(root, temporaryBeside(path, tag)), { force: true });
}

function temporaryBeside(path: RawPath, tag: string): RawPath {
  return `${path.slice(0, path.lastIndexOf("/") + 1)}.reverie-${tag}.tmp`;
}

function writeNew(
  file: string | Buffer,
  bytes: Buffer,
  { kind, isPrivate }: Exclude<Entry, { kind: "folder" }>,
  old: Stats | undefined,
): void {
  const descriptor = openSync(file, "wx", isPrivate ? 0o600 : 0o666);
  try {
    writeFileSync(descriptor, bytes);
    let mode = (old?.isFile() ? old : fstatSync(descriptor)).mode & 0o777;
    if (isPrivate) mode &= 0o700;
    else if ((mode & 0o044) === 0) mode |= 0o044;
    const wasExecutable = (mode & 0o100) !== 0;
    if (wasExecutable !== (kind === "executable"))
      mode = wasExecutable ? mode & 0o666 : mode | 0o100 | ((mode & 0o044) >> 2);
    // Only root may give a file away, and only root's would otherwise be closed to its owner.
    if (old?.isFile() && process.geteuid?.() === 0) fchownSync(descriptor, old.uid, old.gid);
    fchmodSync(descriptor, mode);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function readWithoutFollowing(file: string | Buffer): Buffer {
  const descriptor = openSync(
    file,
    constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK,
  );
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function requireFolders(root: string, path: RawPath): void {
  const blocker = blockerOf(root, path);
  if (blocker === undefined) return;
  throw new ReverieError("CONFLICT", `${shownPath(blocker)} is no longer a folder.`, {
    hint: "Check what changed it, then try again.",
  });
}

/** The first of the path's ancestors that is not a real folder. */
function blockerOf(root: string, path: RawPath): RawPath | undefined {
  return ancestorsOf(path).find((folder) => !statOf(root, folder)?.isDirectory());
}

function statOf(root: string, path: RawPath): Stats | undefined {
  return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
}
