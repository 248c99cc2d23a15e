/** Taking in what a team has of one project. It changes no note, skill or part. */

import { compareText, oneLine } from "../../../base/text.ts";
import { SIDE_REFS } from "../../../memory/review/side-branch.ts";
import { memoryRef } from "../../../memory/revisions.ts";
import { unlessMalformed } from "../../../memory/soundness.ts";
import { Registry } from "../../../projects/registry.ts";
import { STATE_REFS } from "../../../projects/state-branch.ts";
import { readCounter, tick } from "../../../sessions/counter.ts";
import { SESSION_REFS } from "../../../sessions/names.ts";
import type { Draft, RefReader } from "../../../store/draft.ts";
import type { Oid } from "../../../store/objects/object.ts";
import type { RefSnapshot } from "../../../store/refs/ref-snapshot.ts";
import { orDefer } from "../branch.ts";
import { admitGuests, admitProject, identityOf } from "../identities.ts";
import { closeSettled } from "../memory/candidates.ts";
import type { MergeReport } from "../report.ts";
import { ProjectLimit } from "../sessions/checks.ts";
import { IDENTITY_PATH } from "../state/files.ts";
import { deriveState } from "../state/rules.ts";
import { exchangeBoards } from "./board.ts";
import { parseSharedRef, publishedRef } from "./names.ts";
import { nameplateAt, nameplateOf, publish, type Nameplate } from "./publication.ts";
import { takeSuggestions } from "./suggestions.ts";

/** The projects that a remote is limited to, as they are called after any links. */
export function hostsOf(reader: RefReader, projects: readonly string[]): string[] {
  const registry = new Registry(reader);
  return [...new Set(projects.map((id) => registry.current(id)))].filter((id) =>
    registry.get("projects", id),
  );
}

/** Those projects, and all that are merged into them. */
export function familiesOf(reader: RefReader, projects: readonly string[]): string[] {
  const registry = new Registry(reader);
  return hostsOf(reader, projects).flatMap((id) => [id, ...registry.included(id)]);
}

export function takeInShared(
  draft: Draft,
  before: RefSnapshot,
  projects: readonly string[],
  theirs: ReadonlyMap<string, Oid>,
  time: number,
  report: MergeReport,
): void {
  const { home } = readCounter(draft) ?? tick(draft, time);
  const branches = [...theirs].flatMap(([ref, tip]) => {
    const parsed = parseSharedRef(ref);
    return parsed ? [{ ref, tip, ...parsed }] : [];
  });
  branches.sort((a, b) => compareText(a.ref, b.ref));
  const nameplates = branches.flatMap(({ project, home, tip }) => {
    const nameplate = home && nameplateAt(draft, tip);
    return nameplate ? [{ project, ...nameplate }] : [];
  });

  const registry = new Registry(draft);
  for (const { project: id, name, remotes } of nameplates) {
    if (!projects.includes(id) || registry.get("projects", id)) continue;
    admitProject(registry, id, name, remotes);
    report.projects.push({ id, name });
  }
  registry.commit(draft, "Record a team's project", time);

  const used = new Set<string>();
  for (const host of hostsOf(draft, projects)) {
    const ids = recognize(draft, host, nameplates, time);
    const boards = new Map<string, Oid>();
    for (const { ref, tip, project, home: author } of branches.filter(({ project }) =>
      ids.has(project),
    )) {
      used.add(project);
      if (!author) boards.set(ref, tip);
      else if (author !== home)
        orDefer(draft, ref, report, (attempt) =>
          takeSuggestions(attempt, host, { ref, home: author, tip }, time, report),
        );
    }
    exchangeBoards(draft, host, boards, showsSession(draft, host), time, report);
    const own = publishedRef(host, home);
    publish(draft, host, own, theirs.get(own), time);
  }
  const others = new Map(
    nameplates
      .filter(({ project }) => !used.has(project))
      .map(({ project, name }) => [project, name]),
  );
  for (const [id, name] of others) report.other_projects.push({ id, name: oneLine(name, 60) });
  if (draft.changes.refs.size > 0) closeSettled(draft, before.list(SIDE_REFS).keys());
}

/**
 * The ids that the team has for `host`. They differ if it began without a remote, and are then
 * told by a remote in common or, if neither has any, by its name.
 */
function recognize(
  draft: Draft,
  host: string,
  nameplates: (Nameplate & { project: string })[],
  time: number,
): Set<string> {
  const own = nameplateOf(draft, host);
  const family = [host, ...own.includes];
  const claimed = nameplates
    .filter(
      ({ project, name, remotes }) =>
        family.includes(project) ||
        remotes.some((remote) => own.remotes.includes(remote)) ||
        (remotes.length + own.remotes.length === 0 && name === own.name),
    )
    .flatMap(({ project, includes }) => [project, ...includes]);

  const registry = new Registry(draft);
  // Or a teammate could have one of our other projects shared, just by naming it.
  const isUnknown = (id: string) =>
    !draft.ref(STATE_REFS + id) && !draft.ref(memoryRef("project", id));
  const admitted = admitGuests(registry, host, [...new Set(claimed)].filter(isUnknown));
  registry.commit(draft, "Record the ids that a team has for a project", time);
  const identity = identityOf(draft, host);
  if (identity && admitted.length > 0) {
    const guests = [...identity.guests, ...admitted].sort();
    deriveState(draft, host, { [IDENTITY_PATH]: { ...identity, guests } }, "Describe the project");
  }
  return new Set([...family, ...admitted]);
}

/** A session with history in another project is not sent, and so neither is its label. */
function showsSession(reader: RefReader, host: string): (session: string) => boolean {
  const limit = new ProjectLimit(reader, familiesOf(reader, [host]));
  return (session) => {
    const tip = reader.ref(SESSION_REFS + session);
    return tip !== undefined && (unlessMalformed(() => limit.allows(tip)) ?? false);
  };
}
