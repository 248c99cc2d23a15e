/** The second half of a scan: it reads the stale files, and makes the stale folders' trees. */

import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { hasCode } from "../../base/errors.ts";
import { LARGEST } from "../../base/limits.ts";
import type { Pace } from "../../base/pace.ts";
import { hashObject } from "../../store/objects/object.ts";
import { encodeTree, type TreeEntry } from "../../store/objects/tree.ts";
import { fileEntry, FOLDER, treeEntry } from "../entries.ts";
import { look } from "../files.ts";
import { onDisk, type RawPath } from "../paths.ts";
import type { Intake } from "./intake.ts";
import { isSameStatus, stampOf, typeOf, TYPES, type Seen } from "./seen.ts";
import type { Skipped } from "./snapshot.ts";
import { UNREADABLE, VANISHED, type Walk } from "./walk.ts";

const FOR_READING = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
/** What opening or reading gives for a path that has just become a pipe, a socket or a folder. */
const NOT_A_FILE = ["EAGAIN", "ENXIO", "EOPNOTSUPP", "EISDIR", "EINVAL"];

/** Gives an `oid` to all that `walk` found stale, or else adds it to what was skipped. */
export async function takeContents(root: string, walk: Walk, intake: Intake, pace: Pace) {
  const largest = walk.staleFiles.reduce((most, { seen }) => Math.max(most, seen.size), 0);
  const scratch = Buffer.allocUnsafe(largest + 1);
  for (const { path, seen, previous } of walk.staleFiles) {
    if (pace.isDue) await pace.breathe();
    const data = readAsSeen(root, path, seen, scratch) ?? readAfresh(root, path, seen);
    if (Buffer.isBuffer(data)) {
      seen.oid = hashObject({ type: "blob", data });
      if (seen.oid !== previous) await intake.addBlob(seen.oid, data);
    } else {
      seen.isSettled = false;
      if (data) walk.skipped.push({ path, reason: data, stamp: stampOf(seen) });
    }
  }
  for (const { seen, previous } of walk.staleFolders) {
    if (pace.isDue) await pace.breathe();
    const data = encodeTree(seen.inside?.children.flatMap(entryFor) ?? []);
    seen.oid = hashObject({ type: "tree", data });
    if (seen.oid !== previous) intake.addTree(data);
  }
}

function entryFor(seen: Seen): TreeEntry | [] {
  const { name, oid, mode, inside } = seen;
  if (!oid) return [];
  if (inside) return treeEntry(name, FOLDER, oid);
  const isLink = typeOf(seen) === TYPES.link;
  return treeEntry(name, isLink ? { kind: "link", blob: oid } : fileEntry(oid, mode));
}

/**
 * Reads into `scratch`, if this is still the very file that the walk saw. That it is also shows
 * that no folder on the way has been swapped for a link to somewhere else.
 */
function readAsSeen(root: string, path: RawPath, seen: Seen, scratch: Buffer): Buffer | undefined {
  if (typeOf(seen) !== TYPES.file) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(onDisk(root, path), FOR_READING);
    if (!isSameStatus(seen, fstatSync(descriptor))) return undefined;
    const count = readSync(descriptor, scratch, 0, seen.size + 1, 0);
    return count === seen.size ? scratch.subarray(0, count) : undefined;
  } catch (error) {
    if (hasCode(error, ...VANISHED, ...UNREADABLE, ...NOT_A_FILE)) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** For a link, or whatever has changed since the walk. Gives `undefined` if nothing is there now. */
function readAfresh(
  root: string,
  path: RawPath,
  seen: Seen,
): Buffer | Skipped["reason"] | undefined {
  try {
    const found = look(root, path);
    if ("unsaved" in found) return "unreadable";
    const { entry, bytes } = found;
    if (!entry || entry.kind === "folder" || !bytes) return entry ? "unreadable" : undefined;
    if (bytes.length > LARGEST.workspaceFile) return "too-large";
    if (entry.kind === "link" && typeOf(seen) === TYPES.link) return bytes;
    seen.isSettled = false;
    const permissions = (entry.isPrivate ? 0 : 0o044) | (entry.kind === "executable" ? 0o100 : 0);
    seen.mode = entry.kind === "link" ? TYPES.link : TYPES.file | permissions;
    return bytes;
  } catch (error) {
    if (hasCode(error, ...VANISHED)) return undefined;
    if (hasCode(error, ...UNREADABLE, ...NOT_A_FILE)) return "unreadable";
    throw error;
  }
}
