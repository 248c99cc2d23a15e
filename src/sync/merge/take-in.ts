import type { Holdings } from "../../purge/holdings.ts";
import type { Oid } from "../../store/objects/object.ts";
import { atomically } from "./atomically.ts";
import { describeProjects, noticeRemotes } from "./identities.ts";
import { branchName, emptyReport, type MergeReport } from "./report.ts";
import { wanted, type Scope } from "./scope.ts";
import { takeInSessions, type SessionsReport } from "./sessions/take-in-sessions.ts";
import { familiesOf, takeInShared } from "./shared/take-in.ts";
import { takeInWholeStore } from "./whole-store.ts";

/**
 * Brings another store's branches, whose objects are here already, into this one. Call it before
 * `offered` even if the other side has nothing, since it also prepares what is to leave.
 *
 * Memory, state, candidates and projects change in one transaction, and sessions in a second.
 */
export async function takeIn(
  holdings: Holdings,
  scope: Scope,
  advertised: ReadonlyMap<string, Oid>,
): Promise<MergeReport> {
  const { store } = holdings;
  const { projects } = scope;
  const theirs = wanted(scope, advertised);
  await recordProjects(holdings);
  const report = await atomically(store, (draft, before) => {
    const report = emptyReport();
    if (projects) takeInShared(draft, before, projects, theirs, store.now(), report);
    else takeInWholeStore(draft, before, theirs, store.now(), report);
    return report;
  });
  const limit = { projects: projects && familiesOf(store, projects) };
  return withSessions(report, await takeInSessions(holdings, limit, theirs));
}

/** Puts the projects' names, remotes and links on their state branches. */
async function recordProjects({ store }: Pick<Holdings, "store">): Promise<void> {
  const notices = await atomically(store, (draft) => {
    const notices = noticeRemotes(draft, store.now());
    describeProjects(draft);
    return notices;
  });
  for (const notice of notices) store.warn(notice);
}

function withSessions(report: MergeReport, sessions: SessionsReport): MergeReport {
  const { added, updated, deferred, refused, forks, threads, handles } = sessions;
  const busy = deferred.map((ref) => ({
    ref,
    reason: "It is in use here. The next sync takes it.",
  }));
  return {
    ...report,
    added: [...report.added, ...added.map(branchName)],
    advanced: [...report.advanced, ...updated.map(branchName)],
    deferred: [
      ...report.deferred,
      ...[...busy, ...refused].map(({ ref, reason }) => ({ branch: branchName(ref), reason })),
    ],
    forks,
    threads,
    handles,
  };
}
