/** From the moment its refs move until its old objects are gone, a purge leaves a mark. */

import { writeDocument } from "../store/document.ts";
import type { Draft } from "../store/draft.ts";
import type { Store } from "../store/store.ts";
import type { SweepOptions } from "../store/sweep/sweep.ts";
import { dropIndexes, dropSetAside } from "./files.ts";
import type { Holdings } from "./holdings.ts";

export const PURGING_REF = "refs/local/purging";

export function markUnfinished(draft: Draft, purge: string): void {
  writeDocument(draft, PURGING_REF, { purge });
}

/** Whether what a purge took out of history may still be in the store's files. */
export function isPurgeUnfinished(store: Store): boolean {
  return store.ref(PURGING_REF) !== undefined;
}

/** Sweeps the store. If a purge is unfinished by then, it does the rest of that too. */
export async function sweepAndFinish(holdings: Holdings, options: SweepOptions = {}) {
  const { store } = holdings;
  let mark: string | undefined;
  const rewrite = async () => {
    await options.rewrite?.();
    mark = store.ref(PURGING_REF);
    if (mark) dropSetAside(store);
  };
  const report = await store.sweep({ ...options, rewrite });
  if (!mark) return report;
  await dropIndexes(holdings, options.signal);
  await store.transact((draft) => {
    // A later purge has left its own.
    if (draft.ref(PURGING_REF) === mark) draft.update(PURGING_REF, { from: mark, to: undefined });
  });
  return report;
}
