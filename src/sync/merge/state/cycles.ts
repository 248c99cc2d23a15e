import { compareText } from "../../../base/text.ts";
import type { StoredTask } from "../../../work/tasks/files.ts";

/**
 * Drops dependencies on tasks that are gone, and from each cycle the newest one: of those that
 * `base` lacks, the one whose task changed last.
 */
export function withoutCycles(
  tasks: StoredTask[],
  base: ReadonlyMap<string, StoredTask>,
  decided: string[],
): StoredTask[] {
  const byUid = new Map(tasks.map((task) => [task.uid, task]));
  const needs = new Map(
    tasks.map(({ uid, needs }) => [uid, new Set(needs.filter((other) => byUid.has(other)))]),
  );
  const tangled = tangledIn(needs);
  const edges = tasks
    .filter(({ uid }) => tangled.has(uid))
    .flatMap((task) =>
      task.needs
        .filter((uid) => tangled.has(uid))
        .map((uid) => ({ task, uid, isNew: !base.get(task.uid)?.needs.includes(uid) })),
    )
    .sort(
      (a, b) =>
        Number(a.isNew) - Number(b.isNew) || compareText(a.task.updated_at, b.task.updated_at),
    );

  for (const { task, uid } of edges) needs.get(task.uid)?.delete(uid);
  for (const { task, uid } of edges) {
    const reached = new Set([uid]);
    for (const step of reached) for (const next of needs.get(step) ?? []) reached.add(next);
    if (!reached.has(task.uid)) needs.get(task.uid)?.add(uid);
    else
      decided.push(
        `Task ${task.id} no longer depends on task ${byUid.get(uid)?.id ?? uid}, since that made a cycle.`,
      );
  }
  return tasks.map((task) => ({
    ...task,
    needs: task.needs.filter((uid) => needs.get(task.uid)?.has(uid)),
  }));
}

/** The tasks that could never be done: those in a cycle, and those that wait for one. */
function tangledIn(needs: Map<string, Set<string>>): Set<string> {
  const waiting = new Map(Array.from(needs, ([uid, needed]) => [uid, needed.size]));
  const blocks = new Map(Array.from(needs.keys(), (uid) => [uid, [] as string[]]));
  for (const [uid, needed] of needs) for (const other of needed) blocks.get(other)?.push(uid);
  const ready = [...needs.keys()].filter((uid) => waiting.get(uid) === 0);
  for (const uid of ready) {
    waiting.delete(uid);
    for (const blocked of blocks.get(uid) ?? []) {
      const left = (waiting.get(blocked) ?? 0) - 1;
      waiting.set(blocked, left);
      if (left === 0) ready.push(blocked);
    }
  }
  return new Set(waiting.keys());
}
