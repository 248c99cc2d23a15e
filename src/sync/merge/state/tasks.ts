/** The three-way merge of a project's tasks, which are told apart by `uid`. */

import { compareText, quote } from "../../../base/text.ts";
import { unlessMalformed } from "../../../memory/soundness.ts";
import type { Draft } from "../../../store/draft.ts";
import { parseStored, writeJson } from "../../../store/objects/json.ts";
import { readAs, type ObjectReader, type Oid } from "../../../store/objects/object.ts";
import { findPath, walkFiles } from "../../../store/objects/tree.ts";
import { LAST_ID_PATH, pathOf, type StoredTask } from "../../../work/tasks/files.ts";
import type { Sides } from "../rules.ts";
import { greater, isEqual, mergeSets, pick } from "../three-way.ts";
import { withoutCycles } from "./cycles.ts";
import { deletedIn } from "./deletions.ts";
import { TASK_KINDS, TASKS_FOLDER } from "./files.ts";

/** All of one tree's tasks, by uid. */
export interface TaskList {
  tasks: Map<string, StoredTask>;
  lastId: number;
}

export function readTaskList(reader: ObjectReader, tree: Oid | undefined): TaskList {
  const list: TaskList = { tasks: new Map(), lastId: 0 };
  for (const [path, value] of filesOf(reader, tree)) {
    if (!TASK_KINDS.find((kind) => kind.path.test(path))?.accepts(value, path)) continue;
    if (path === LAST_ID_PATH) list.lastId = value as number;
    else list.tasks.set((value as StoredTask).uid, value as StoredTask);
  }
  return list;
}

export function haveSameTasks(
  reader: ObjectReader,
  a: Oid | undefined,
  b: Oid | undefined,
): boolean {
  return findPath(reader, a, TASKS_FOLDER) === findPath(reader, b, TASKS_FOLDER);
}

export function mergeTasks(draft: Draft, { base, first, second, only }: Sides, decided: string[]) {
  if (haveSameTasks(draft, base, second) || haveSameTasks(draft, first, second)) return [];
  const [old, a, b] = [
    readTaskList(draft, base),
    readTaskList(draft, first),
    readTaskList(draft, second),
  ];
  for (const uid of deletedIn(draft, only[0], tasksOnlyIn(b, a, old))) b.tasks.delete(uid);
  for (const uid of deletedIn(draft, only[1], tasksOnlyIn(a, b, old))) a.tasks.delete(uid);
  return filesFor(draft, first, mergeTaskLists(old, a, b, decided));
}

export function tasksOnlyIn({ tasks }: TaskList, ...others: TaskList[]): StoredTask[] {
  return [...tasks.values()].filter(({ uid }) => !others.some((other) => other.tasks.has(uid)));
}

/** The changes that take these tasks out of `tree`, and out of what the others depend on. */
export function dropTasks(draft: Draft, tree: Oid | undefined, uids: readonly string[]) {
  const list = readTaskList(draft, tree);
  const kept = [...list.tasks.values()].filter(({ uid }) => !uids.includes(uid));
  return filesFor(draft, tree, settle(kept, list.lastId, list, []));
}

/** Tasks from elsewhere may share an id, or depend on each other in a circle. */
export function mendTasks(draft: Draft, tree: Oid, ours: Oid | undefined) {
  if (haveSameTasks(draft, tree, ours)) return [];
  const { tasks, lastId } = readTaskList(draft, tree);
  return filesFor(draft, tree, settle([...tasks.values()], lastId, readTaskList(draft, ours), []));
}

export function mergeTaskLists(
  base: TaskList,
  a: TaskList,
  b: TaskList,
  decided: string[],
): TaskList {
  const tasks = [...new Set([...a.tasks.keys(), ...b.tasks.keys()])].flatMap(
    (uid) => mergeTask(base.tasks.get(uid), a.tasks.get(uid), b.tasks.get(uid), decided) ?? [],
  );
  return settle(tasks, Math.max(a.lastId, b.lastId), base, decided);
}

/** The changes that give `tree` just these tasks. */
export function filesFor(draft: Draft, tree: Oid | undefined, { tasks, lastId }: TaskList) {
  const before = new Map(filesOf(draft, tree));
  const after = new Map<string, unknown>([...tasks.values()].map((task) => [pathOf(task), task]));
  if (lastId > 0) after.set(LAST_ID_PATH, lastId);
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => !isEqual(before.get(path), after.get(path)))
    .map((path) => [path, after.has(path) ? writeJson(draft, after.get(path)) : null] as const);
}

function mergeTask(
  base: StoredTask | undefined,
  a: StoredTask | undefined,
  b: StoredTask | undefined,
  decided: string[],
) {
  if (!a || !b) {
    const kept = a ?? b;
    if (!base || !kept) return kept;
    // A new id, or a dependency that went with another task, is nobody's edit.
    const isEdited = !isEqual({ ...base, id: 0, needs: [] }, { ...kept, id: 0, needs: [] });
    if (isEdited)
      decided.push(`The task ${quote(kept.title)} was both changed and deleted. It stays.`);
    return isEdited ? kept : undefined;
  }
  const lead = compareText(a.updated_at, b.updated_at);
  const [later, earlier] = (lead === 0 ? greater(a, b) === a : lead > 0) ? [a, b] : [b, a];
  const field = <Key extends "title" | "description" | "status">(key: Key) =>
    pick(base?.[key], later[key], earlier[key], (kept, other) => {
      decided.push(`The task ${quote(later.title)} keeps its later ${key}, not ${quote(other)}.`);
      return kept;
    });
  return {
    ...later,
    id: pick(base?.id, a.id, b.id, Math.max),
    title: field("title"),
    description: field("description"),
    status: field("status"),
    needs: mergeSets(base?.needs ?? [], a.needs, b.needs),
  };
}

/** The oldest task keeps an id that several have. The others get new ones, in order of age. */
function settle(tasks: StoredTask[], given: number, base: TaskList, decided: string[]): TaskList {
  let lastId = tasks.reduce((highest, { id }) => Math.max(highest, id), given);
  const taken = new Set<number>();
  const numbered = tasks
    .toSorted(
      (a, b) => compareText(a.created_at, b.created_at) || a.id - b.id || compareText(a.uid, b.uid),
    )
    .map((task) => {
      const id = taken.has(task.id) ? ++lastId : task.id;
      taken.add(id);
      return { ...task, id };
    });
  const acyclic = withoutCycles(numbered, base.tasks, decided);
  return { tasks: new Map(acyclic.map((task) => [task.uid, task])), lastId };
}

function* filesOf(reader: ObjectReader, tree: Oid | undefined): Generator<[string, unknown]> {
  const folder = findPath(reader, tree, TASKS_FOLDER);
  for (const [path, blob] of walkFiles(reader, folder, { prefix: `${TASKS_FOLDER}/` })) {
    const file = readAs(reader, blob, "blob");
    yield [path, unlessMalformed(() => parseStored(file))];
  }
}
