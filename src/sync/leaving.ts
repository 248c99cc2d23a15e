import type { Holdings } from "../purge/holdings.ts";
import { readTip } from "../sessions/log/branch.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import { branchName } from "./merge/report.ts";
import type { Leaving } from "./options.ts";
import type { Remote } from "./remotes.ts";
import type { RefUpdate } from "./wire/protocol.ts";

/** What `updates` would send, in a user's terms. */
export function describeLeaving(
  { store, projects }: Holdings,
  remote: Remote,
  updates: readonly RefUpdate[],
): Leaving {
  const branches = updates.flatMap(({ name, to }) => (to ? branchName(name) : [])).sort();
  const under = (...kinds: string[]) =>
    branches.flatMap((branch) => {
      const [kind = "", id] = branch.split("/");
      return id && kinds.includes(kind) ? id : [];
    });
  const touched = new Set([
    ...under("state", "memory", "parts", "boards"),
    ...(remote.projects ?? []),
  ]);
  for (const { name, to } of updates)
    if (to && name.startsWith(SESSION_REFS)) touched.add(readTip(store, to).state.project);
  return {
    remote: remote.address,
    whole_store: remote.projects === null,
    projects: projects
      .list()
      .filter(({ id, includes }) => [id, ...includes].some((one) => touched.has(one)))
      .map(({ id, name }) => ({ id, name })),
    sessions: under("sessions").length,
    threads: under("threads").length,
    candidates: under("dreams").length,
    user_memory: branches.includes("memory/user"),
    branches,
  };
}
