/**
 * A session's card holds what is said about it from outside: a new label, its removal, how far
 * dreams have read. Cards are on the project's state branch, so that changing one never adds to the session's own history.
 */

import { readState, writeState } from "../projects/state-branch.ts";
import { treeOf } from "../store/branch.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import { changedPaths } from "../store/objects/tree.ts";
import type { EventMark } from "./log/branch.ts";
import type { SessionState } from "./state.ts";

export interface Card {
  /** `at` is in milliseconds, and decides between two machines' labels. */
  label?: { text: string; by: "user" | "model"; at?: number };
  removed?: boolean;
  /** Dreams have read the turns that settled up to this seq. */
  dreamed?: number;
  /** The event at that seq, and at the marks of other machines' lines, which `dreamed` may be of. */
  dreamed_to?: EventMark[];
}

type Subject = Pick<SessionState, "id" | "project">;

export function readCard(reader: RefReader, { id, project }: Subject): Card {
  return readState(reader, project, cardPath(id)) ?? {};
}

export function changeCard(
  draft: Draft,
  session: Subject,
  changes: Card,
  message: { subject: string; time: number },
): void {
  const card = { ...readCard(draft, session), ...changes };
  const trailers = { Session: session.id };
  writeState(draft, session.project, { [cardPath(session.id)]: card }, { ...message, trailers });
}

/** The sessions whose cards differ between two commits of a state branch. */
export function changedCards(reader: ObjectReader, from: Oid | undefined, to: Oid | undefined) {
  const paths = changedPaths(reader, treeOf(reader, from), treeOf(reader, to));
  return [...paths].flatMap((path) => /^sessions\/.*(ses_\w+)\.json$/.exec(path)?.[1] ?? []);
}

/** An id ends in random characters, which spread cards evenly over 1,024 folders. */
export function cardPath(id: string): string {
  return `sessions/${id.slice(-1)}/${id.slice(-2, -1)}/${id}.json`;
}
