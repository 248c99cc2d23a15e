/**
 * Carrying out a plan, all or nothing. Its checkpoint and a note of intent are durable before any
 * file is touched, and the note goes with the commit that records the outcome. So a note that is
 * found while nobody holds the lock is of a restore that was killed, which is then rolled back.
 */

import { explainSystemError, hasCode, messageOf, ReverieError } from "../base/errors.ts";
import type { LockOptions } from "../store/disk/lock.ts";
import { readDocument, writeDocument } from "../store/document.ts";
import type { Draft } from "../store/draft.ts";
import type { Store } from "../store/store.ts";
import {
  addCheckpoint,
  amendCheckpoint,
  changesIn,
  checkpointsOf,
  type Checkpoint,
  type Occasion,
} from "./checkpoints.ts";
import { isFolder, keyOf, sideOf, type Entry, type PathChange } from "./entries.ts";
import { isInPlace, look, put, remove, sweep, syncNames } from "./files.ts";
import { RESTORING_REF } from "./intent.ts";
import { shownPath, type RawPath } from "./paths.ts";
import type { Plan } from "./plan.ts";
import type { Workspace } from "./workspace.ts";

/** Runs `work` while no other restore does, after rolling back any that was killed. */
export function exclusively<T>(
  store: Store,
  work: () => Promise<T>,
  waiting?: LockOptions,
): Promise<T> {
  return store.withLock(
    "restore",
    async () => {
      const intent = readDocument(store, RESTORING_REF) as { session: string } | undefined;
      const [killed] = intent ? checkpointsOf(store, intent.session) : [];
      if (killed) {
        await rollBack(store, killed);
        store.warn({
          message: `A ${killed.tool} in ${killed.root} was cut short, and has been rolled back.`,
        });
      }
      return store.withoutSweep(work, waiting?.signal);
    },
    waiting,
  );
}

/**
 * Call it {@link exclusively}. `record` must make one transaction, and call `finish` in it. If
 * anything fails, the files are put back as they were.
 */
export async function restore(
  workspace: Workspace,
  occasion: Occasion,
  { steps, conflicts }: Plan,
  record: (checkpoint: Checkpoint, finish: (draft: Draft) => void) => Promise<void>,
): Promise<void> {
  const { store, root } = workspace;
  // The store holds the rest already, as what the session itself left there.
  const foreign = store.bulk();
  const inConflict = new Set(conflicts);
  for (const { path, before } of steps.filter((step) => inConflict.has(step.path))) {
    const found = look(root, path);
    if ("unsaved" in found || keyOf(found.entry) !== keyOf(before)) throw changedMeanwhile(path);
    if (found.bytes) foreign.write("blob", found.bytes);
    await foreign.flushIfFull();
  }
  await foreign.flush();

  const checkpoint = await store.transact((draft) => {
    writeDocument(draft, RESTORING_REF, { session: occasion.session });
    const sides = { before: sideOf(draft, steps, "before"), after: sideOf(draft, steps, "after") };
    return addCheckpoint(
      draft,
      { ...workspace.factsOf(occasion, "restore"), ...sides },
      store.now(),
    );
  });
  try {
    apply(store, checkpoint, steps, (path, error) => {
      throw explainSystemError(error, `${root}/${shownPath(path)}`);
    });
    syncNames(root, steps);
    await record(checkpoint, clearIntent);
  } catch (error) {
    await rollBack(store, checkpoint);
    throw error;
  }
}

async function rollBack(store: Store, checkpoint: Checkpoint): Promise<void> {
  const { root, id, commit } = checkpoint;
  // The commit that records the outcome may have been made although its sync failed.
  if (!store.ref(RESTORING_REF)) return;
  const steps = isInPlace(root) ? changesIn(store, checkpoint) : [];
  for (const { path } of steps) sweep(root, path, id);
  const reversed = steps.map(({ path, before, after }) => ({ path, before: after, after: before }));
  for (const [path, error] of applyAllThatCanBe(store, checkpoint, reversed)) {
    if (hasCode(error, "CONFLICT", "ENOTEMPTY")) continue;
    store.warn({
      message: `${shownPath(path)} could not be put back. ${messageOf(error)}`,
      hint: `The folder "before" of commit ${commit} in the store has it.`,
    });
  }
  syncNames(root, steps);
  await store.transact((draft) => {
    amendCheckpoint(draft, checkpoint, { isVoid: true });
    clearIntent(draft);
  });
}

/** Gives what failed. On a full disk one step may free the room for another, so it goes round again. */
function applyAllThatCanBe(store: Store, checkpoint: Checkpoint, steps: PathChange[]) {
  for (let left = steps; ;) {
    const failures = new Map<RawPath, unknown>();
    apply(store, checkpoint, left, (path, error) => failures.set(path, error));
    const failed = left.filter(({ path }) => failures.has(path));
    if (failed.length === left.length) return failures;
    left = failed;
  }
}

/** Each path is looked at just before it is changed, and left alone unless it is as expected. */
function apply(
  store: Store,
  { root, id }: Checkpoint,
  steps: PathChange[],
  onFailure: (path: RawPath, error: unknown) => void,
): void {
  const attempt = (
    { path, before, after }: PathChange,
    change: (current: Entry | null) => void,
  ) => {
    try {
      const found = look(root, path);
      const current = "entry" in found ? keyOf(found.entry) : undefined;
      if (current === keyOf(after)) return;
      // A file and a folder swap in two steps, with nothing at the path in between.
      const isHalfway = current === keyOf(null) && isFolder(before) !== isFolder(after);
      if ("unsaved" in found || (current !== keyOf(before) && !isHalfway))
        throw changedMeanwhile(path);
      change(found.entry);
    } catch (error) {
      onFailure(path, error);
    }
  };
  for (const step of steps.toReversed()) {
    const { path, before, after } = step;
    if (before && (!after || isFolder(before) !== isFolder(after)))
      attempt(step, (current) => current && remove(root, path, current));
  }
  for (const step of steps) {
    const { path, after } = step;
    if (after) attempt(step, () => put(root, path, after, store, id));
  }
}

function clearIntent(draft: Draft): void {
  draft.update(RESTORING_REF, { from: draft.ref(RESTORING_REF), to: undefined });
}

function changedMeanwhile(path: RawPath): ReverieError {
  return new ReverieError(
    "CONFLICT",
    `${shownPath(path)} changed just now, so nothing was restored.`,
    {
      hint: "Try again once nothing else is writing to it.",
    },
  );
}
