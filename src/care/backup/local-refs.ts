/** Takes in what a backup holds outside refs/heads, once its branches are in. */

import { basename } from "node:path/posix";
import { adoptRegistry } from "../../projects/adoption.ts";
import { Registry, REGISTRY_REF } from "../../projects/registry.ts";
import { isSessionId, PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import { Ownership } from "../../sessions/ownership.ts";
import type { Draft } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";
import { contains } from "../../sync/merge/ancestry.ts";
import { keepsLog, moveBelongings, type Move } from "../../sync/merge/sessions/belongings.ts";
import { CHECKPOINT_REFS, regainerOf } from "../../workspace/checkpoints.ts";

/** Each is a list of session ids. */
export interface LocalOutcome {
  turns_in_progress: string[];
  checkpoints: string[];
  /** Their turn or checkpoints in the backup are wanted, but could not be taken. */
  left_out: string[];
}

/** Other writers wait while a transaction is built. */
const REFS_AT_ONCE = 200;

export function localRefsOf(refs: ReadonlyMap<string, Oid>): [ref: string, tip: Oid][] {
  return [...refs].filter(([ref]) => {
    const id = basename(ref);
    return isSessionId(id) && (ref === PENDING_REFS + id || ref === CHECKPOINT_REFS + id);
  });
}

export async function takeLocalRefs(
  store: Store,
  refs: ReadonlyMap<string, Oid>,
): Promise<LocalOutcome> {
  const outcome: LocalOutcome = { turns_in_progress: [], checkpoints: [], left_out: [] };
  const local = localRefsOf(refs);
  for (let start = 0; start < local.length; start += REFS_AT_ONCE) {
    await new Ownership(store).whileFrozen((isDriven) =>
      store.transact((draft) => {
        for (const [ref, tip] of local.slice(start, start + REFS_AT_ONCE)) {
          const id = basename(ref);
          const [before, after] = [refs.get(SESSION_REFS + id), draft.ref(SESSION_REFS + id)];
          if (draft.ref(ref) === tip || !before || !after) continue;
          const isHere = store.has(tip);
          const take = isHere && takerOf(draft, ref, tip, { from: id, to: id, before, after });
          if (take && !isDriven(id)) {
            take();
            (ref.startsWith(PENDING_REFS) ? outcome.turns_in_progress : outcome.checkpoints).push(
              id,
            );
          } else if (take || !isHere) outcome.left_out.push(id);
        }
      }),
    );
  }

  const registry = refs.get(REGISTRY_REF);
  if (registry && store.has(registry)) {
    await store.transact((draft) => {
      const ours = new Registry(draft);
      adoptRegistry(ours, new Registry({ read: (oid) => draft.read(oid), ref: () => registry }));
      ours.commit(draft, "Restore a backup", store.now());
    });
  }
  return { ...outcome, left_out: [...new Set(outcome.left_out)] };
}

/** There is none unless `tip` belongs to the line that its session has here, and adds to that. */
function takerOf(draft: Draft, ref: string, tip: Oid, move: Move): (() => void) | undefined {
  const [from, isTurn] = [draft.ref(ref), ref.startsWith(PENDING_REFS)];
  if (!contains(draft, move.after, move.before)) return undefined;
  if (from && !contains(draft, tip, from))
    return isTurn ? undefined : regainerOf(draft, move.to, tip);
  // If the log has grown since, the session has settled that turn, or gone on without it.
  if (isTurn && !keepsLog(draft, move)) return undefined;
  return () => {
    draft.update(ref, { from, to: tip });
    // The session may have gained a commit here, such as for a new handle.
    if (isTurn) moveBelongings(draft, [move]);
  };
}
