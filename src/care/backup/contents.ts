/** Which refs a backup holds. Grants, trust, jobs, remotes and inboxes stay on their machine. */

import { REGISTRY_REF } from "../../projects/registry.ts";
import { PENDING_REFS, SESSION_REFS, THREAD_REFS } from "../../sessions/names.ts";
import type { Oid } from "../../store/objects/object.ts";
import { CHECKPOINT_REFS } from "../../workspace/checkpoints.ts";

export interface BackupContents {
  sessions: number;
  threads: number;
  turns_in_progress: number;
  /** How many sessions have their checkpoints in it. */
  checkpointed_sessions: number;
}

export function backedUp(refs: ReadonlyMap<string, Oid>, checkpoints: boolean): Map<string, Oid> {
  const prefixes = ["refs/heads/", PENDING_REFS, ...(checkpoints ? [CHECKPOINT_REFS] : [])];
  return new Map(
    [...refs].filter(([ref]) => ref === REGISTRY_REF || prefixes.some((p) => ref.startsWith(p))),
  );
}

export function contentsOf(refs: ReadonlyMap<string, Oid>): BackupContents {
  const count = (prefix: string) => [...refs.keys()].filter((ref) => ref.startsWith(prefix)).length;
  return {
    sessions: count(SESSION_REFS),
    threads: count(THREAD_REFS),
    turns_in_progress: count(PENDING_REFS),
    checkpointed_sessions: count(CHECKPOINT_REFS),
  };
}
