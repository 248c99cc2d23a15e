/** Which dreams are in effect. Nothing records that: it follows from the history of memory. */

import type { RefReader } from "../../store/draft.ts";
import type { ObjectReader } from "../../store/objects/object.ts";
import { branchOf, type Branch } from "../branches.ts";
import { revertedBy, revisionsFrom, type Revision } from "../revisions.ts";

/** The revisions since `time` that dreams led to, less those that are reverted. Newest first. */
export function* standingWork(reader: ObjectReader, branch: Branch, time = 0): Generator<Revision> {
  const reverted = new Set<string>();
  for (const revision of revisionsFrom(reader, [branch], { since: time, sides: false })) {
    if (reverted.has(deedOf(revision))) continue;
    if (!revision.dream) continue;
    const undone = revertedBy(reader, revision);
    if (undone) reverted.add(deedOf(undone));
    if (revision.kind !== "revert") yield revision;
  }
}

/** Two machines can each do the same thing before they sync. Reverting either reverts both. */
function deedOf({ kind, revision, parents, reverts, dream }: Revision): string {
  if (kind === "undo-dream") return `${kind} ${dream ?? ""}`;
  if (kind === "revert") return `${kind} ${reverts ?? ""}`;
  return parents[1] ?? revision;
}

/** Of the dreams since `time`. Every undo commits to the project's branch, so that one decides. */
export function undoneDreams(reader: RefReader, project: string, time: number): Set<string | null> {
  const work = [...standingWork(reader, branchOf(reader, project, "project"), time)];
  return new Set(work.filter(({ kind }) => kind === "undo-dream").map(({ dream }) => dream));
}
