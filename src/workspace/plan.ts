/** What it takes to undo a run of checkpoints, and what stands in the way. It only reads. */

import { readdirSync } from "node:fs";
import { ReverieError } from "../base/errors.ts";
import { compareText } from "../base/text.ts";
import type { ObjectReader } from "../store/objects/object.ts";
import { changesIn, type Checkpoint } from "./checkpoints.ts";
import { FOLDER, isFile, isFolder, keyOf, type Entry, type PathChange } from "./entries.ts";
import { isInPlace, look } from "./files.ts";
import { ancestorsOf, onDisk, type RawPath } from "./paths.ts";
import type { Workspace } from "./workspace.ts";

export interface Plan {
  /** From what is there now to what was there then, each folder before what is in it. */
  steps: PathChange[];
  /** Paths at which a step would overwrite someone else's work. */
  conflicts: RawPath[];
  /** Those of them that cannot be saved first, and so can never be overwritten, with the reason. */
  blocked: Map<RawPath, string>;
  /** Those of them whose saved contents a purge has changed, so that they would get its marker. */
  purged?: RawPath[];
}

/** One path's story, over the checkpoints so far. */
interface Trail {
  target: Entry | null;
  /** What the session left there, and whether someone else's change is part of that. */
  last: string;
  isMixed: boolean;
  /** The same for each earlier state, since a rewind or redo may bring one back. */
  seen: Map<string, boolean>;
}

/** `checkpoints` are oldest first. */
export function planUndo(workspace: Workspace, checkpoints: readonly Checkpoint[]): Plan {
  const trails = trailsOf(workspace.store, checkpoints);
  if (trails.size > 0 && !isInPlace(workspace.root)) {
    throw new ReverieError("UNSAFE", `${workspace.root} is gone, or has become a link.`, {
      hint: "Make that folder again, resume where its files are now, or use --only conversation.",
    });
  }
  for (const [path, trail] of trails) {
    if (!isUndone(trail)) continue;
    // With nothing of the session's left there, a later change is wholly someone else's to keep.
    const found = look(workspace.root, path);
    if ("unsaved" in found || keyOf(found.entry) !== trail.last) trails.delete(path);
  }
  const targets = consistentTargets(trails);
  const steps = new Map<RawPath, PathChange>();
  const conflicts = new Set<RawPath>();
  const blocked = new Map<RawPath, string>();
  const scrubbed = new Set(checkpoints.flatMap(({ purged = [] }) => purged));

  /** Says whether the path ends up as `target`. */
  const plan = (path: RawPath, target: Entry | null): boolean => {
    const forbidden = workspace.forbidden(path);
    const found = forbidden ? { unsaved: forbidden } : look(workspace.root, path);
    if ("unsaved" in found) {
      conflicts.add(path);
      blocked.set(path, found.unsaved);
      return false;
    }
    const { entry: current } = found;
    if (keyOf(current) === keyOf(target)) return true;
    const mustGo = isFile(target) || isBelowFile(targets, path);
    if (isFolder(current) && !empty(path, mustGo)) return false;
    steps.set(path, { path, before: current, after: target });

    const trail = trails.get(path);
    const isDisplaced = isFile(trail?.target) && !isFile(target);
    const isOwn = trail?.last === keyOf(current) && !trail.isMixed && !isDisplaced;
    // Making or removing an empty folder loses nothing.
    const isHarmless = current ? isFolder(current) && !target : isFolder(target);
    if ((!isOwn && !isHarmless) || (scrubbed.has(path) && isFile(target))) conflicts.add(path);
    return true;
  };

  /** What others have put in a folder stays, unless the folder `must` make way for a file. */
  const empty = (folder: RawPath, must: boolean): boolean => {
    const children = readdirSync(onDisk(workspace.root, folder), "latin1").map(
      (name) => `${folder}/${name}`,
    );
    const gone = children.map(
      (child) => (must || targets.has(child)) && planOnce(child, targets.get(child) ?? null),
    );
    return gone.every(Boolean) && children.every((child) => !targets.get(child));
  };

  const outcomes = new Map<RawPath, boolean>();
  const planOnce = (path: RawPath, target: Entry | null): boolean => {
    if (!outcomes.has(path)) outcomes.set(path, plan(path, target));
    return outcomes.get(path) ?? false;
  };
  for (const [path, target] of targets) planOnce(path, target);

  return {
    steps: [...steps.values()].sort((a, b) => compareText(a.path, b.path)),
    conflicts: [...conflicts].sort(),
    blocked,
    purged: [...conflicts].filter((path) => scrubbed.has(path) && isFile(steps.get(path)?.after)),
  };
}

function trailsOf(reader: ObjectReader, checkpoints: readonly Checkpoint[]): Map<RawPath, Trail> {
  const trails = new Map<RawPath, Trail>();
  for (const checkpoint of checkpoints) {
    const contested = new Set(checkpoint.contested);
    for (const { path, before, after } of changesIn(reader, checkpoint)) {
      const [from, to] = [keyOf(before), keyOf(after)];
      const trail: Trail = trails.get(path) ?? {
        target: before,
        last: from,
        isMixed: false,
        seen: new Map(),
      };
      trails.set(path, trail);
      if (isUndone(trail)) trail.target = before;
      // Whoever put the path back as it first was has left nothing of their own in it.
      const wasMixed = from !== keyOf(trail.target) && (trail.isMixed || from !== trail.last);
      trail.seen.set(from, wasMixed);
      trail.last = to;
      trail.isMixed =
        checkpoint.by === "restore"
          ? (trail.seen.get(to) ?? false)
          : wasMixed || contested.has(path);
    }
  }
  return trails;
}

/** Whether the session has itself put the path back as it found it. Its story then starts afresh. */
function isUndone({ target, last }: Trail): boolean {
  return last === keyOf(target);
}

/**
 * Each path goes back to how the session first found it. If others changed folders in between,
 * those states may not fit together: a file then wins over whatever was later below it.
 */
function consistentTargets(trails: Map<RawPath, Trail>): Map<RawPath, Entry | null> {
  const targets = new Map<RawPath, Entry | null>();
  for (const path of [...trails.keys()].sort()) {
    const target = isBelowFile(targets, path) ? null : (trails.get(path)?.target ?? null);
    for (const folder of target ? ancestorsOf(path) : []) targets.set(folder, FOLDER);
    targets.set(path, target);
  }
  return targets;
}

function isBelowFile(targets: ReadonlyMap<RawPath, Entry | null>, path: RawPath): boolean {
  return ancestorsOf(path).some((folder) => isFile(targets.get(folder)));
}
