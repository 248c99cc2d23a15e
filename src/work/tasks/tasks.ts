import { shortId } from "../../base/ids.ts";
import type { Site } from "../../memory/site.ts";
import { jsonLine } from "../../store/objects/json.ts";
import { Board } from "./board.ts";
import { tasksOf, type StoredTask } from "./files.ts";
import {
  parseDescription,
  parseStatus,
  parseTitle,
  type Task,
  type TaskId,
  type TaskStatus,
} from "./task.ts";

export interface NewTask {
  description?: string | undefined;
  /** The tasks that it depends on. */
  blockedBy?: readonly TaskId[] | undefined;
}

export interface TaskChanges {
  title?: string | undefined;
  description?: string | undefined;
  status?: TaskStatus | undefined;
  /** Tasks that it is to depend on, and to depend on no longer. */
  depend?: readonly TaskId[] | undefined;
  undepend?: readonly TaskId[] | undefined;
}

/** A project's task list. Each change is one transaction, and happens whole or not at all. */
export class Tasks {
  readonly #site: Site;

  /** @internal */
  constructor(site: Site) {
    this.#site = site;
  }

  /** In order of id. */
  list({ status }: { status?: TaskStatus | undefined } = {}): Task[] {
    const wanted = status === undefined ? undefined : parseStatus(status);
    return tasksOf(this.#board().stored).filter((task) => !wanted || task.status === wanted);
  }

  get(id: TaskId): Task {
    return this.#board().show(id);
  }

  async add(title: string, { description = "", blockedBy = [] }: NewTask = {}): Promise<Task> {
    const { redactor } = this.#site.store;
    const text = {
      title: parseTitle(redactor.data(title)),
      description: parseDescription(redactor.data(description)),
    };
    // A mistake must not even record the project.
    if (blockedBy.length > 0) uidsOf(this.#board(), blockedBy);
    await this.#site.register();
    return this.#change("Add", (board, at) => {
      const [id, needs] = [board.lastId + 1, uidsOf(board, blockedBy)];
      const times = { created_at: at, updated_at: at };
      board.put({ id, uid: shortId("task"), ...text, status: "pending", needs, ...times });
      return board.show(id);
    });
  }

  /** Refuses a dependency that would make a cycle. */
  async update(id: TaskId, changes: TaskChanges): Promise<Task> {
    const {
      title,
      description,
      status,
      depend = [],
      undepend = [],
    } = this.#site.store.redactor.data(changes);
    const fields = {
      ...(title !== undefined && { title: parseTitle(title) }),
      ...(description !== undefined && { description: parseDescription(description) }),
      ...(status !== undefined && { status: parseStatus(status) }),
    };
    return this.#change("Update", (board, at) => {
      const before = board.find(id);
      const dropped = uidsOf(board, undepend);
      const kept = before.needs.filter((uid) => !dropped.includes(uid));
      const needs = [...new Set([...kept, ...uidsOf(board, depend)])].sort();
      const after: StoredTask = { ...before, ...fields, needs };
      board.refuseCycle(after);
      if (jsonLine(after) !== jsonLine(before)) board.put({ ...after, updated_at: at });
      return board.show(id);
    });
  }

  /** Returns the task as it was. Its id is not used again. */
  delete(id: TaskId): Promise<Task> {
    return this.#change("Delete", (board) => {
      const task = board.show(id);
      board.remove(board.find(id));
      return task;
    });
  }

  #board(): Board {
    return new Board(this.#site.store, this.#site.project());
  }

  async #change(verb: string, edit: (board: Board, at: string) => Task): Promise<Task> {
    const { store, projects } = this.#site;
    const project = this.#site.project();
    // Where there is no store there is no task, and saying so must not make one.
    if (!store.exists) edit(this.#board(), "");
    return store.transact((draft) => {
      const now = store.now();
      const board = new Board(draft, projects.current(project, draft));
      const task = edit(board, new Date(now).toISOString());
      board.commit(draft, `${verb} task ${task.id}: ${task.title}`, now);
      return task;
    });
  }
}

function uidsOf(board: Board, ids: readonly TaskId[]): string[] {
  return [...new Set(ids.map((id) => board.find(id).uid))].sort();
}
