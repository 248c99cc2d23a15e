import { basename } from "node:path/posix";
import { hasCode, messageOf } from "../../../base/errors.ts";
import type { Holdings } from "../../../purge/holdings.ts";
import { SESSION_REFS, THREAD_REFS } from "../../../sessions/names.ts";
import type { Oid } from "../../../store/objects/object.ts";
import { ProjectLimit } from "./checks.ts";

/**
 * The session and thread branches that a remote may have. A shared one gets no thread, and no
 * session with any history in another project. What it has `advertised` is not looked at again.
 */
export function offeredSessions(
  { store }: Pick<Holdings, "store">,
  { projects }: { projects: readonly string[] | null },
  advertised: ReadonlyMap<string, Oid> = new Map(),
): Map<string, Oid> {
  const snapshot = store.snapshot();
  const sessions = snapshot.list(SESSION_REFS);
  if (projects === null) return new Map([...sessions, ...snapshot.list(THREAD_REFS)]);

  const limit = new ProjectLimit(store, projects);
  const mayLeave = ([ref, tip]: [string, Oid]) => {
    const hint = "Its later turns stay on this machine, and on remotes that have the whole store.";
    try {
      if (limit.allows(tip, advertised.get(ref))) return true;
      const message = `Session ${basename(ref)} is not sent: it has history in another project.`;
      if (limit.concerns(tip)) store.warn({ message, hint });
    } catch (error) {
      if (!hasCode(error, "DAMAGED")) throw error;
      const message = `Session ${basename(ref)} is not sent. ${messageOf(error)}`;
      store.warn({ message, hint: "`reverie doctor` says what is damaged." });
    }
    return false;
  };
  return new Map([...sessions].filter(mayLeave));
}
