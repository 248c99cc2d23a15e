import { Draft } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { RefSnapshot } from "../../store/refs/ref-snapshot.ts";
import type { Store } from "../../store/store.ts";

const ATTEMPTS_WITHOUT_LOCK = 3;

/**
 * One transaction that may take long to work out. `build` runs without the writers' lock, and runs
 * again if a ref that it read has moved. Only beside a very busy writer does it take the lock.
 */
export async function atomically<T>(
  store: Store,
  build: (draft: Draft, refs: RefSnapshot) => T,
): Promise<T> {
  for (let attempt = 0; attempt < ATTEMPTS_WITHOUT_LOCK; attempt++) {
    const refs = store.snapshot();
    const relied = new Map<string, Oid | undefined>();
    const planned = new Draft({
      read: (oid) => store.read(oid),
      ref: (name) => relied.set(name, refs.get(name)).get(name),
    });
    const result = build(planned, refs);
    if (planned.changes.refs.size === 0) return result;

    const landed = await store.transact((draft) => {
      if ([...relied].some(([name, oid]) => draft.ref(name) !== oid)) return false;
      for (const { type, data } of planned.changes.objects.values()) draft.write(type, data);
      for (const [name, to] of planned.changes.refs)
        draft.update(name, { from: relied.get(name), to: to ?? undefined });
      return true;
    });
    if (landed) return result;
  }
  const refs = store.snapshot();
  return store.transact((draft) => build(draft, refs));
}
