import { hasCode } from "../base/errors.ts";
import type { Store } from "../store/store.ts";

/** Exists while a rewind or redo is changing files. */
export const RESTORING_REF = "refs/local/restoring";

/** Rolls back a rewind or redo that was killed halfway, if there is one. Usually it reads one ref. */
export async function recoverRestore(store: Store): Promise<void> {
  if (!store.ref(RESTORING_REF)) return;
  const { exclusively } = await import("./restore.ts");
  await exclusively(store, () => Promise.resolve(), { patienceMs: 0 }).catch((error: unknown) => {
    // Whoever holds the lock is alive, and will see it through.
    if (!hasCode(error, "BUSY")) throw error;
  });
}
