import { hasCode, messageOf } from "../base/errors.ts";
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

/** For a session whose driver died in a turn: removes the temporary file of a tool's last write. */
export async function clearKilledWrite(store: Store, session: string): Promise<void> {
  try {
    const { changesIn, checkpointsOf } = await import("./checkpoints.ts");
    const [latest] = checkpointsOf(store, session);
    if (latest?.by !== "write") return;
    const { isInPlace, sweep } = await import("./files.ts");
    if (!isInPlace(latest.root)) return;
    for (const { path } of changesIn(store, latest)) sweep(latest.root, path, latest.id);
  } catch (error) {
    // The session can go on all the same.
    store.warn({ message: `A temporary file may be left in the workspace. ${messageOf(error)}` });
  }
}
