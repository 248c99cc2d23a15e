/** The one transaction in which a purge moves its refs, and leaves its tombstones and its mark. */

import { hasCode, ReverieError } from "../base/errors.ts";
import { shortId } from "../base/ids.ts";
import { USER_MEMORY_REF } from "../memory/revisions.ts";
import { readTip } from "../sessions/log/branch.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import type { Store } from "../store/store.ts";
import type { Tombstone } from "../store/tombstones.ts";
import type { Holdings } from "./holdings.ts";
import { addTombstones } from "./meta.ts";
import { kindOfRef, movesBetween, projectOfRef, sessionOfRef, type Tips } from "./refs.ts";
import { markUnfinished } from "./unfinished.ts";

/** Throws `CONFLICT` if others have meanwhile written anything that the purge should cover. */
export function publish(
  holdings: Holdings,
  { before, after }: { before: Tips; after: Tips },
  tombstones: readonly Tombstone[],
): Promise<void> {
  const { store } = holdings;
  const moves = movesBetween(before, after);
  return withoutDreams(holdings, before, [...moves.keys()], () =>
    store.transact((draft) => {
      checkNothingMissed(store, before, [...moves.keys()]);
      for (const [ref, to] of moves) draft.update(ref, { from: before.get(ref), to });
      addTombstones(draft, tombstones, store.now());
      markUnfinished(draft, shortId("purge"));
    }),
  );
}

/** A new fork, candidate or verdict may build on a commit that is about to go. */
function checkNothingMissed(store: Store, before: Tips, moved: string[]): void {
  const affected = new Set<unknown>(moved.flatMap((ref) => sessionOfRef(ref) ?? []));
  for (const [ref, tip] of store.snapshot().list("refs/")) {
    if (tip === before.get(ref)) continue;
    const isNewSession = ref.startsWith(SESSION_REFS) && !before.has(ref);
    const state = isNewSession ? readTip(store, tip).state : undefined;
    const isMissed =
      ["memory", "state"].includes(kindOfRef(ref)) ||
      [sessionOfRef(ref), state?.parent, state?.forked_from?.session].some((id) =>
        affected.has(id),
      );
    if (isMissed) {
      throw new ReverieError("CONFLICT", "Others kept changing what this purge has to rewrite.", {
        hint: "Nothing was changed. Try again.",
      });
    }
  }
}

/** A dream that is under way has read the old history, and would write from it. */
async function withoutDreams(
  { store, projects }: Holdings,
  tips: Tips,
  moved: string[],
  work: () => Promise<void>,
): Promise<void> {
  const affected = moved.includes(USER_MEMORY_REF)
    ? projects.list().map(({ id }) => id)
    : moved.flatMap((ref) => projectOfRef(store, tips, ref) ?? []);
  const locks = [...new Set(affected.map((id) => `dream-${projects.current(id)}`))];
  let held = 0;
  const holding = (): Promise<void> => {
    const lock = locks[held];
    const next = () => {
      held++;
      return holding();
    };
    return lock ? store.withLock(lock, next, { patienceMs: 0 }) : work();
  };
  try {
    await holding();
  } catch (error) {
    if (!hasCode(error, "BUSY") || held === locks.length) throw error;
    throw new ReverieError("BUSY", "A dream is reading what this purge would change.", {
      hint: "Nothing was changed. Try again once it has ended.",
    });
  }
}
