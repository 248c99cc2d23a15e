/** Which dreams are in effect. Nothing records that: it follows from the history of memory. */

import type { RefReader } from "../../store/draft.ts";
import type { ObjectReader } from "../../store/objects/object.ts";
import { branchOf, type Branch } from "../branches.ts";
import { revisionsFrom, type Revision } from "../revisions.ts";

/** The revisions since `time` that dreams led to, less those that are reverted. Newest first. */
export function* standingWork(reader: ObjectReader, branch: Branch, time = 0): Generator<Revision> {
  const reverted = new Set<string | null>();
  for (const revision of revisionsFrom(reader, [branch], { since: time, sides: false })) {
    if (reverted.has(revision.revision)) continue;
    if (revision.kind === "revert") reverted.add(revision.reverts);
    else if (revision.dream) yield revision;
  }
}

/** Of the dreams since `time`. Every undo commits to the project's branch, so that one decides. */
export function undoneDreams(reader: RefReader, project: string, time: number): Set<string | null> {
  const work = [...standingWork(reader, branchOf(reader, project, "project"), time)];
  return new Set(work.filter(({ kind }) => kind === "undo-dream").map(({ dream }) => dream));
}
