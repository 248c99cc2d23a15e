/** What gc takes off local refs. Each trim is worked out without a lock, and lands by compare and swap. */

import { basename } from "node:path/posix";
import { Ownership } from "../../sessions/ownership.ts";
import { REGISTRY_REF } from "../../projects/registry.ts";
import { readDocument } from "../../store/document.ts";
import { Draft, type RefReader } from "../../store/draft.ts";
import { readCommit, writeCommit } from "../../store/objects/commit.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";
import { CHECKPOINT_REFS, dropCheckpoints } from "../../workspace/checkpoints.ts";
import { RESTORING_REF } from "../../workspace/intent.ts";
import { WORKSPACE_REFS } from "../../workspace/scan/scanner.ts";

export interface Trim {
  ref: string;
  from: Oid;
  /** Moves the ref. */
  draft: Draft;
  /** The ids of the checkpoints that go. A fork's may also be its original's. */
  checkpoints: string[];
}

/** Other writers wait while a transaction is built. */
const TRIMS_AT_ONCE = 200;

/** With `before`, a time, checkpoints and scans that are older go too. */
export function* trimsOf(store: Store, before: number | undefined): Generator<Trim> {
  const snapshot = store.snapshot();
  const reader = snapshot.over(store.lasting());
  for (const [ref, from] of snapshot.list("refs/")) {
    const draft = new Draft(reader);
    let checkpoints: string[] = [];
    if (ref.startsWith(CHECKPOINT_REFS) && before !== undefined)
      checkpoints = dropCheckpoints(draft, basename(ref), before);
    else if (ref.startsWith(WORKSPACE_REFS)) keepOnlyTip(draft, ref, from, before);
    else if (ref === REGISTRY_REF) keepOnlyTip(draft, ref, from, undefined);
    if (draft.changes.refs.size > 0) yield { ref, from, draft, checkpoints };
  }
}

/** Nothing reads the earlier commits of these chains. */
function keepOnlyTip(draft: Draft, ref: string, from: Oid, before: number | undefined): void {
  const tip = readCommit(draft, from);
  if (before !== undefined && tip.time < before) draft.update(ref, { from, to: undefined });
  else if (tip.parents.length > 0)
    draft.update(ref, { from, to: writeCommit(draft, { ...tip, parents: [] }) });
}

/** Gives the trims that were made. */
export async function applyTrims(store: Store, trims: readonly Trim[]): Promise<Trim[]> {
  const made: Trim[] = [];
  for (let start = 0; start < trims.length; start += TRIMS_AT_ONCE) {
    const batch = await new Ownership(store).whileFrozen((isDriven) =>
      store.transact((draft) =>
        trims.slice(start, start + TRIMS_AT_ONCE).filter((trim) => {
          if (draft.ref(trim.ref) !== trim.from || isInUse(draft, trim, isDriven)) return false;
          draft.absorb(trim.draft);
          return true;
        }),
      ),
    );
    made.push(...batch);
  }
  return made;
}

/** A driver may be about to amend its last checkpoint, and a killed rewind needs its own. */
export function isInUse(reader: RefReader, { ref }: Trim, isDriven: (id: string) => boolean) {
  if (!ref.startsWith(CHECKPOINT_REFS)) return false;
  const restoring = readDocument(reader, RESTORING_REF) as { session: string } | undefined;
  return isDriven(basename(ref)) || restoring?.session === basename(ref);
}
