/**
 * A task can reach a machine both by its user's own remote and by a team's board. Then no common
 * commit has it, and only history tells a task that was deleted from one that is new.
 */

import { unlessMalformed } from "../../../memory/soundness.ts";
import { treeOf } from "../../../store/branch.ts";
import { readCommit } from "../../../store/objects/commit.ts";
import { parseStored } from "../../../store/objects/json.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { changedPaths, findPath, readPath } from "../../../store/objects/tree.ts";
import type { StoredTask } from "../../../work/tasks/files.ts";
import { TASKS_FOLDER } from "./files.ts";

/**
 * The uids of those of `lacking` that a side once had just as they are, and so has deleted. One that
 * was edited elsewhere since is not among them. `commits` of that side are read only if need be.
 */
export function deletedIn(
  reader: ObjectReader,
  commits: Iterable<Oid>,
  lacking: readonly StoredTask[],
): string[] {
  if (lacking.length === 0) return [];
  const versionOf = (task: Partial<StoredTask> | null | undefined) =>
    JSON.stringify([task?.uid, task?.updated_at, task?.title, task?.description, task?.status]);
  const former = new Set<string>();
  for (const oid of commits) {
    const { tree, parents } = readCommit(reader, oid);
    const [before, after] = [treeOf(reader, parents[0]), tree].map((root) =>
      findPath(reader, root, TASKS_FOLDER),
    );
    for (const path of changedPaths(reader, before, after)) {
      const file = readPath(reader, before, path);
      if (file) former.add(versionOf(unlessMalformed(() => parseStored(file) as StoredTask)));
    }
  }
  return lacking.filter((task) => former.has(versionOf(task))).map(({ uid }) => uid);
}
