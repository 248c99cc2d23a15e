/** Pending turns are never sent, so those that nothing will finish are settled first. */

import { basename } from "node:path/posix";
import { hasCode } from "../../../base/errors.ts";
import { awaitsSource, QUIET_AFTER_MS, readPending } from "../../../sessions/log/pending.ts";
import { findTranscript } from "../../../sessions/lookup.ts";
import { PENDING_REFS } from "../../../sessions/names.ts";
import { Ownership } from "../../../sessions/ownership.ts";
import { Recorder } from "../../../sessions/recorder.ts";
import type { Store } from "../../../store/store.ts";

/** Settles the turns whose drivers died, and the imported ones whose sources have gone quiet. */
export async function settleForsaken(store: Store): Promise<void> {
  for (const ref of store.snapshot().list(PENDING_REFS).keys()) {
    try {
      const link = store.ref(ref);
      const turn = link ? readPending(store, link, Infinity) : undefined;
      const { origin, at = "" } = turn?.events.at(-1) ?? {};
      // A framework may wait any time for an approval, and its thread travels with all that it has.
      const mayGoOn = origin === "adapter" || store.now() < Date.parse(at) + QUIET_AFTER_MS;
      if (!awaitsSource(turn) || !mayGoOn) await settlePending(store, basename(ref));
    } catch (error) {
      // One damaged session keeps no other from syncing.
      if (!hasCode(error, "DAMAGED")) throw error;
    }
  }
}

/** It leaves the turn of a session that has a driver. */
export async function settlePending(store: Store, id: string): Promise<void> {
  try {
    await new Ownership(store).whileIdle(id, async () => {
      const { tip, pending } = findTranscript(store, id) ?? {};
      if (tip && pending) await new Recorder(store, tip, false).recover(pending);
    });
  } catch (error) {
    if (!hasCode(error, "SESSION_DRIVEN", "CONFLICT")) throw error;
  }
}
