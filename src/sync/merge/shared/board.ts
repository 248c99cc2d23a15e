/**
 * The part of a project's state that a team has in common: its tasks, and its sessions' labels and
 * removals. What changed here goes onto the board, the boards merge, and the result is copied back.
 */

import { basename } from "node:path/posix";
import { Registry } from "../../../projects/registry.ts";
import { STATE_REFS } from "../../../projects/state-branch.ts";
import type { Card } from "../../../sessions/cards.ts";
import { SESSION_REFS } from "../../../sessions/names.ts";
import { commitFiles, currentTree, treeOf } from "../../../store/branch.ts";
import type { Draft } from "../../../store/draft.ts";
import { ancestorsFrom } from "../../../store/objects/ancestors.ts";
import { parseStored, writeJson } from "../../../store/objects/json.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { changedPaths, findPath, readPath } from "../../../store/objects/tree.ts";
import { orDefer, takeInBranch, timeOf } from "../branch.ts";
import type { MergeReport } from "../report.ts";
import { deletedIn } from "../state/deletions.ts";
import { CARD, TASK_KINDS, TASKS_FOLDER, type FileKind } from "../state/files.ts";
import { deriveState, rulesFor } from "../state/rules.ts";
import { reportRenumbered } from "../state/take-in.ts";
import { dropTasks, haveSameTasks, readTaskList, tasksOnlyIn } from "../state/tasks.ts";
import { isEqual } from "../three-way.ts";
import { BOARD_REFS } from "./names.ts";
import { CLOCK_SKEW_MS } from "./suggestions.ts";

/** On a board, a card is under the project that its session began in. */
const BOARD_CARD: FileKind = {
  ...CARD,
  path: /^cards\/\w+\/sessions\/.*\/ses_\w+\.json$/,
  accepts: (card, path) => CARD.accepts(card, path.replace(/^cards\/\w+\//, "")),
};
const BOARD_RULES = rulesFor([BOARD_CARD, ...TASK_KINDS]);

/** `boards` are the team's, by ref. `isShown` tells whether a session is one that the team gets. */
export function exchangeBoards(
  draft: Draft,
  project: string,
  boards: ReadonlyMap<string, Oid>,
  isShown: (session: string) => boolean,
  time: number,
  report: MergeReport,
): void {
  const [ref, stateRef] = [BOARD_REFS + project, STATE_REFS + project];
  const family = [project, ...new Registry(draft).included(project)];
  keepDeleted(draft, stateRef, ref, time);
  const [state, shown] = [currentTree(draft, stateRef), currentTree(draft, ref)];
  const outgoing = [
    ...taskChanges(draft, shown, state),
    ...family.flatMap((member) => [...cardChanges(draft, shown, member, isShown)]),
  ];
  if (outgoing.length > 0)
    commitFiles(draft, ref, outgoing, { subject: "Share tasks and labels", time });

  const before = currentTree(draft, ref);
  for (const [theirRef, tip] of boards)
    orDefer(draft, theirRef, report, (attempt) =>
      takeInBranch(attempt, BOARD_RULES, ref, tip, report),
    );
  keepDeleted(draft, ref, stateRef, time);
  const after = currentTree(draft, ref);
  const tasks = taskChanges(draft, before, after);
  if (tasks.length > 0)
    commitFiles(draft, stateRef, tasks, { subject: "Take in the team's tasks", time });
  const theirs = Array.from(boards.values(), (tip) => treeOf(draft, tip));
  if (after !== before) reportRenumbered(draft, project, [before, ...theirs], after, report);

  // A card may come before its session does.
  for (const member of family) {
    const own = currentTree(draft, STATE_REFS + member);
    const cards = [...differingCards(draft, after, member)]
      .filter(
        ({ session, theirs }) =>
          !isEqual(theirs, {}) && (!draft.ref(SESSION_REFS + session) || isShown(session)),
      )
      .map(({ path, theirs }) => [path, { ...cardAt(draft, own, path), ...theirs }] as const);
    deriveState(draft, member, Object.fromEntries(cards), "Take in the team's labels");
  }
}

/** Takes out of `ref` the tasks that `other` has deleted, so that no copy brings them back there. */
function keepDeleted(draft: Draft, ref: string, other: string, time: number): void {
  const [tree, tip] = [currentTree(draft, ref), draft.ref(other)];
  if (!tip || haveSameTasks(draft, tree, treeOf(draft, tip))) return;
  const lacking = tasksOnlyIn(readTaskList(draft, tree), readTaskList(draft, treeOf(draft, tip)));
  const oldest = lacking.reduce((min, task) => Math.min(min, Date.parse(task.created_at)), time);
  const history = ancestorsFrom(draft, tip, (oid) => timeOf(draft, oid) < oldest - CLOCK_SKEW_MS);
  const deleted = deletedIn(draft, history, lacking);
  if (deleted.length > 0)
    commitFiles(draft, ref, dropTasks(draft, tree, deleted), {
      subject: "Keep tasks deleted",
      time,
    });
}

function taskChanges(reader: ObjectReader, from: Oid | undefined, to: Oid | undefined) {
  const [old, now] = [from, to].map((tree) => findPath(reader, tree, TASKS_FOLDER));
  const paths = changedPaths(reader, old, now, `${TASKS_FOLDER}/`);
  return Array.from(paths, (path) => [path, findPath(reader, to, path) ?? null] as const);
}

function* cardChanges(
  draft: Draft,
  board: Oid | undefined,
  project: string,
  isShown: (session: string) => boolean,
) {
  for (const { session, path, ours, theirs } of differingCards(draft, board, project)) {
    const card = { ...theirs, ...ours };
    if (!isEqual(card, theirs) && isShown(session))
      yield [`cards/${project}/${path}`, writeJson(draft, card)] as const;
  }
}

/** How far dreams have read a session is each person's own, and so no difference. */
function* differingCards(draft: Draft, board: Oid | undefined, project: string) {
  const trees = [
    currentTree(draft, STATE_REFS + project),
    findPath(draft, board, `cards/${project}`),
  ];
  const [own, shown] = trees.map((tree) => findPath(draft, tree, "sessions"));
  for (const path of changedPaths(draft, own, shown, "sessions/")) {
    const [ours, theirs] = trees.map((tree) => {
      const { label, removed } = cardAt(draft, tree, path);
      return { ...(label && { label }), ...(removed !== undefined && { removed }) };
    });
    if (!isEqual(ours, theirs)) yield { session: basename(path, ".json"), path, ours, theirs };
  }
}

function cardAt(reader: ObjectReader, tree: Oid | undefined, path: string): Card {
  const file = readPath(reader, tree, path);
  return file ? (parseStored(file) as Card) : {};
}
