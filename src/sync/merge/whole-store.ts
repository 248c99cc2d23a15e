/** Taking in memory, state and candidates from another of the user's own stores. */

import { SIDE_REFS } from "../../memory/review/side-branch.ts";
import { MEMORY_REFS, memoryRef, PARTS_REFS } from "../../memory/revisions.ts";
import { Registry } from "../../projects/registry.ts";
import { STATE_REFS } from "../../projects/state-branch.ts";
import type { Draft, RefReader } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { RefSnapshot } from "../../store/refs/ref-snapshot.ts";
import { bringTasks } from "../../work/tasks/project-merge.ts";
import { orDefer } from "./branch.ts";
import { adoptProjects, describeProjects } from "./identities.ts";
import { closeSettled, takeInSideBranch } from "./memory/candidates.ts";
import { carryMemory, takeInMemory } from "./memory/take-in.ts";
import type { MergeReport } from "./report.ts";
import { stateTime } from "./state/rules.ts";
import { carryTasks, takeInState, type Straggler } from "./state/take-in.ts";

/** State comes first, since its verdicts decide which candidates are made or taken. */
export function takeInWholeStore(
  draft: Draft,
  before: RefSnapshot,
  theirs: ReadonlyMap<string, Oid>,
  time: number,
  report: MergeReport,
): void {
  const each = (prefix: string, take: (draft: Draft, name: string, tip: Oid) => void) => {
    for (const [ref, tip] of theirs) {
      if (ref.startsWith(prefix) && tip !== before.get(ref))
        orDefer(draft, ref, report, (attempt) => take(attempt, ref.slice(prefix.length), tip));
    }
  };

  const stragglers: Straggler[] = [];
  each(STATE_REFS, (attempt, project, tip) => {
    const straggler = takeInState(attempt, project, tip, report);
    if (straggler) stragglers.push(straggler);
  });
  each(MEMORY_REFS, (attempt, project, tip) =>
    takeInMemory(attempt, project === "user" ? "user" : "project", project, tip, report),
  );
  each(PARTS_REFS, (attempt, project, tip) => takeInMemory(attempt, "parts", project, tip, report));
  each(SIDE_REFS, (attempt, id, tip) => takeInSideBranch(attempt, SIDE_REFS + id, tip, report));

  const refsUnder = (prefix: string) =>
    new Set(
      [...before.list(prefix).keys(), ...draft.changes.refs.keys()].filter((ref) =>
        ref.startsWith(prefix),
      ),
    );
  if (draft.changes.refs.size === 0) return;
  const projects = [...refsUnder(STATE_REFS)].map((ref) => ref.slice(STATE_REFS.length));
  followLinks(draft, before.over(draft), projects, stragglers, time, report);
  closeSettled(draft, refsUnder(SIDE_REFS));
}

/** A linked project is read only through its host, so whatever arrived for it has to go on there. */
function followLinks(
  draft: Draft,
  before: RefReader,
  projects: string[],
  stragglers: Straggler[],
  time: number,
  report: MergeReport,
): void {
  const joined = adoptProjects(draft, before, projects, time, report);
  const [old, registry] = [new Registry(before), new Registry(draft)];
  for (const straggler of stragglers) carryTasks(draft, straggler, report);

  for (const project of projects.toSorted()) {
    const host = registry.current(project);
    if (host === project) continue;
    const isNewLink = old.current(project) !== host;
    const refs = [memoryRef("project", project), memoryRef("parts", project)];
    if (isNewLink || refs.some((ref) => draft.changes.refs.has(ref)))
      carryMemory(draft, project, host, report);
    if (isNewLink && (old.get("projects", project) ?? joined.includes(project)))
      report.linked.push({ project, into: host });
    if (!joined.includes(project)) continue;
    for (const task of bringTasks(draft, project, host, stateTime(draft, host)))
      report.renumbered_tasks.push({ project: host, ...task });
  }
  describeProjects(draft);
}
