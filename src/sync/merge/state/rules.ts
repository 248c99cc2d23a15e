/** How a state branch is merged: file by file, and its tasks together. */

import { unlessMalformed } from "../../../memory/soundness.ts";
import { STATE_REFS, writeState } from "../../../projects/state-branch.ts";
import type { Draft } from "../../../store/draft.ts";
import { writeCommit } from "../../../store/objects/commit.ts";
import { parseStored, writeJson } from "../../../store/objects/json.ts";
import { readAs, type ObjectReader, type Oid } from "../../../store/objects/object.ts";
import { changedPaths, findPath } from "../../../store/objects/tree.ts";
import { timeOf } from "../branch.ts";
import type { Rules } from "../rules.ts";
import { STATE_KINDS, TASKS_FOLDER, type FileKind } from "./files.ts";
import { mendTasks, mergeTasks } from "./tasks.ts";

export const STATE_RULES = rulesFor(STATE_KINDS);

export function rulesFor(kinds: readonly FileKind[]): Rules {
  const kindAt = (path: string) => kinds.find((kind) => kind.path.test(path));
  const accepts = (path: string, file: Buffer) =>
    kindAt(path)?.accepts(
      unlessMalformed(() => parseStored(file)),
      path,
    ) ?? false;
  const valueAt = (reader: ObjectReader, path: string, blob: Oid | undefined) => {
    const file = blob && readAs(reader, blob, "blob");
    return file && accepts(path, file) ? parseStored(file) : undefined;
  };

  return {
    accepts,
    mend: mendTasks,
    *merge(draft, sides, { decided }) {
      const { base, first, second } = sides;
      yield* mergeTasks(draft, sides, decided);
      const changedInFirst = new Set(changedPaths(draft, base, first));
      for (const path of changedPaths(draft, base, second)) {
        const kind = kindAt(path);
        if (!kind || path.startsWith(`${TASKS_FOLDER}/`)) continue;
        const theirs = findPath(draft, second, path);
        const ours = changedInFirst.has(path) ? findPath(draft, first, path) : undefined;
        // A file that one side changed and the other removed stays.
        if (!ours) yield [path, theirs ?? null];
        else if (theirs && theirs !== ours) {
          const [was, a, b] = [findPath(draft, base, path), ours, theirs].map((blob) =>
            valueAt(draft, path, blob),
          );
          // Only a base from before a repair can be malformed.
          if (a !== undefined && b !== undefined)
            yield [path, writeJson(draft, kind.merge(was, a, b, decided))];
        }
      }
    },
    commit: (draft, commit) => writeCommit(draft, { ...commit, trailers: {} }),
  };
}

/** Writes what follows from the store alone, so that every machine makes the same commit. */
export function deriveState(
  draft: Draft,
  project: string,
  values: Record<string, unknown>,
  subject: string,
): void {
  if (Object.keys(values).length > 0)
    writeState(draft, project, values, { subject, time: stateTime(draft, project) });
}

export function stateTime(draft: Draft, project: string): number {
  return timeOf(draft, draft.ref(STATE_REFS + project));
}
