/** Merging a state branch, and what follows from that for tasks. */

import { Registry } from "../../../projects/registry.ts";
import { STATE_REFS } from "../../../projects/state-branch.ts";
import { commitFiles, currentTree, treeOf } from "../../../store/branch.ts";
import type { Draft } from "../../../store/draft.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { takeInBranch } from "../branch.ts";
import { identityIn } from "../identities.ts";
import { branchName, type MergeReport } from "../report.ts";
import { STATE_RULES, stateTime } from "./rules.ts";
import { filesFor, haveSameTasks, mergeTaskLists, readTaskList } from "./tasks.ts";

/** A project of which just one side knew that it was merged away, and its files on that side. */
export interface Straggler {
  project: string;
  asLinked: Oid;
}

export function takeInState(
  draft: Draft,
  project: string,
  theirs: Oid,
  report: MergeReport,
): Straggler | undefined {
  const ref = STATE_REFS + project;
  const ours = draft.ref(ref);
  takeInBranch(draft, STATE_RULES, ref, theirs, report);
  if (!ours || draft.ref(ref) === ours) return undefined;
  const sides = [treeOf(draft, ours), treeOf(draft, theirs)];
  reportRenumbered(draft, project, sides, currentTree(draft, ref), report);
  const [asLinked, other] = sides.filter((tree) => identityIn(draft, tree)?.merged_into);
  return asLinked && !other ? { project, asLinked } : undefined;
}

/** What was done to a project's tasks by a machine that did not know of the link is done in its host. */
export function carryTasks(
  draft: Draft,
  { project, asLinked }: Straggler,
  report: MergeReport,
): void {
  const host = new Registry(draft).current(project);
  const [source, target] = [project, host].map((id) => currentTree(draft, STATE_REFS + id));
  if (host === project || haveSameTasks(draft, asLinked, source)) return;
  const [base, theirs, ours] = [
    readTaskList(draft, asLinked),
    readTaskList(draft, source),
    readTaskList(draft, target),
  ];
  let { lastId } = ours;
  // Their numbers are the former project's, and mean nothing in the host.
  for (const task of [
    ...base.tasks.values(),
    ...[...theirs.tasks.values()].sort((a, b) => a.id - b.id),
  ]) {
    const { uid } = task;
    task.id =
      ours.tasks.get(uid)?.id ?? (base.tasks.has(uid) || task.id > lastId ? task.id : lastId + 1);
    if (!base.tasks.has(uid)) lastId = Math.max(lastId, task.id);
  }
  const decided: string[] = [];
  const files = filesFor(draft, target, mergeTaskLists(base, ours, theirs, decided));
  if (files.length === 0) return;
  const ref = STATE_REFS + host;
  commitFiles(draft, ref, files, {
    subject: `Take in the tasks of project ${project}`,
    time: stateTime(draft, host),
  });
  for (const outcome of decided) report.decided.push({ branch: branchName(ref), outcome });
  const added = (uid: string) => !base.tasks.has(uid);
  reportRenumbered(draft, host, [source], currentTree(draft, ref), report, added);
}

/** By comparing trees, so that a machine which only follows another's merge is told too. */
export function reportRenumbered(
  reader: ObjectReader,
  project: string,
  before: (Oid | undefined)[],
  after: Oid | undefined,
  report: MergeReport,
  isOfInterest: (uid: string) => boolean = () => true,
): void {
  for (const tree of before.filter((tree) => !haveSameTasks(reader, tree, after))) {
    const { tasks } = readTaskList(reader, after);
    for (const { uid, id: from } of readTaskList(reader, tree).tasks.values()) {
      const now = tasks.get(uid);
      if (now && now.id !== from && isOfInterest(uid))
        report.renumbered_tasks.push({ project, from, to: now.id, title: now.title });
    }
  }
}
