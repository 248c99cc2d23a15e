/** What a task is, and what may be said of one. */

import { ReverieError } from "../../base/errors.ts";
import { LARGEST, shownLimit } from "../../base/limits.ts";
import { oneLine, quote } from "../../base/text.ts";

export const TASK_STATUSES = ["pending", "in_progress", "completed"] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export interface Task {
  /** Positive, and never given to another task of the project. */
  id: number;
  /** Random. It stays when linking projects changes `id`. */
  uid: string;
  title: string;
  description: string;
  status: TaskStatus;
  /** The ids of the tasks that it depends on, completed ones too. */
  blocked_by: number[];
  /** The ids of the tasks that depend on it. */
  blocks: number[];
  created_at: string;
  updated_at: string;
}

/** An id, or one as typed: `12` or `#12`. */
export type TaskId = number | string;

const LONGEST_TITLE = 200;

export function parseTaskId(given: TaskId): number {
  const digits = /^#?([1-9]\d{0,14})$/.exec(String(given))?.[1];
  if (digits !== undefined) return Number(digits);
  throw new ReverieError("INVALID_INPUT", `${quote(String(given))} is not the id of a task.`, {
    hint: "An id is a whole number, 1 or more.",
  });
}

export function parseTitle(given: unknown): string {
  const title = typeof given === "string" ? oneLine(given, given.length) : "";
  if (title === "")
    throw new ReverieError("INVALID_INPUT", "A task needs a title.", {
      hint: "Give it some text.",
    });
  if (Array.from(title).length <= LONGEST_TITLE) return title;
  throw new ReverieError("TOO_LARGE", `A title is limited to ${LONGEST_TITLE} characters.`, {
    hint: "Put the rest in the description.",
  });
}

export function parseDescription(given: unknown): string {
  if (typeof given !== "string")
    throw new ReverieError("INVALID_INPUT", "A description is text.", { hint: "Pass a string." });
  if (Buffer.byteLength(given) <= LARGEST.taskDescription) return given.trim();
  throw new ReverieError(
    "TOO_LARGE",
    `A task's description is limited to ${shownLimit("taskDescription")}.`,
    {
      hint: "Split the task, or name a file that has the details.",
    },
  );
}

export function parseStatus(given: string): TaskStatus {
  const status = TASK_STATUSES.find((known) => known === given);
  if (status) return status;
  throw new ReverieError("INVALID_INPUT", `${quote(given)} is not a task's status.`, {
    hint: `Use one of ${TASK_STATUSES.join(", ")}.`,
  });
}
