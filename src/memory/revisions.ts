/** The commits of the memory branches. */

import type { Draft } from "../store/draft.ts";
import { readCommit, writeCommit, type Commit } from "../store/objects/commit.ts";
import { isOid, type ObjectReader, type Oid } from "../store/objects/object.ts";
import type { Scope } from "./note.ts";
import { unlessMalformed } from "./soundness.ts";

export const REVISION_KINDS = [
  "add",
  "edit",
  "pin",
  "unpin",
  "forget",
  "import",
  "revert",
  "retract",
  "link",
  "sync",
  "enable",
  "disable",
  // A candidate's commit and its merge, and then a dream's.
  "propose",
  "approve",
  "reflect",
  "dream",
  "undo-dream",
  // The empty first commit that a merge needs, and one turn of the parts' history.
  "start",
  "turn",
] as const;
export type RevisionKind = (typeof REVISION_KINDS)[number];

const LAST_TIME = Date.UTC(10_000, 0);

/** One change to memory. */
export interface Revision {
  /** Its commit id. */
  revision: string;
  parents: string[];
  kind: RevisionKind;
  summary: string;
  at: string;
  scope: Scope;
  /** The note that it changed, if it changed just one. */
  note: string | null;
  /** The conversation behind it, if there was one. */
  session: string | null;
  turn_id: string | null;
  /** The revision that it undoes. */
  reverts: string | null;
  /** The dream that it comes from, or undoes. */
  dream: string | null;
}

/** Why a revision is made. */
export type Cause = Pick<Revision, "kind" | "summary"> &
  Partial<Pick<Revision, "session" | "turn_id" | "reverts" | "dream">> & {
    /** For a commit that is not merged yet, where it is to go. */
    project?: string;
    scope?: Scope;
    /** The commit on the user's branch that is made, and reverted, together with this one. */
    companion?: Oid | undefined;
    /** For a candidate that a sync made, where it comes from. */
    from?: string | undefined;
    attachment?: readonly Buffer[];
  };

type NewRevision = Cause & { tree: Oid; parents: (Oid | undefined)[]; note?: string | undefined };

export const MEMORY_REFS = "refs/heads/memory/";
export const PARTS_REFS = "refs/heads/parts/";
export const USER_MEMORY_REF = "refs/heads/memory/user";

export function memoryRef(scope: Scope, project: string): string {
  if (scope === "user") return USER_MEMORY_REF;
  return (scope === "parts" ? PARTS_REFS : MEMORY_REFS) + project;
}

/** Moves `ref` from `parents[0]`, which may be absent, to a new revision. */
export function commitRevision(draft: Draft, ref: string, change: NewRevision, time: number): Oid {
  const commit = writeRevision(draft, change, time);
  draft.update(ref, { from: change.parents[0], to: commit });
  return commit;
}

export function writeRevision(draft: Draft, change: NewRevision, time: number): Oid {
  const { tree, kind, summary, note, session, turn_id, reverts, dream } = change;
  const { project, scope, companion, from, attachment } = change;
  const parents = change.parents.filter((parent) => parent !== undefined);
  const order = Math.max(
    Math.floor(time),
    ...parents.map((oid) => orderOf(readCommit(draft, oid)) + 1),
  );
  const trailers = {
    Kind: kind,
    ...(note && { Note: note }),
    ...(session && { Session: session }),
    ...(turn_id && { Turn: turn_id }),
    ...(reverts && { Reverts: reverts }),
    ...(dream && { Dream: dream }),
    ...(project && scope && { Project: project, Scope: scope }),
    ...(companion && { With: companion }),
    ...(from && { From: from }),
    Order: String(order),
  };
  return writeCommit(draft, { tree, parents, time, subject: summary, trailers, attachment });
}

export function companionOf(reader: ObjectReader, { revision }: Revision): Revision | undefined {
  const companion = readCommit(reader, revision).trailers.With;
  return companion === undefined ? undefined : readRevision(reader, companion, "user");
}

/** The revision that this one undoes, unless it came from a store that named one which is not here. */
export function revertedBy(reader: ObjectReader, { reverts, scope }: Revision) {
  if (!reverts || !isOid(reverts)) return undefined;
  return unlessMalformed(() => readRevision(reader, reverts, scope));
}

export function readRevision(reader: ObjectReader, oid: Oid, scope: Scope): Revision {
  return revisionOf(oid, readCommit(reader, oid), scope);
}

/**
 * The revisions that `branches` lead to, newest first, read as they are asked for. A revision's
 * order is above its parents' whatever the clock said, so none comes before one that builds on it.
 * The walk stops short of those whose order is before `since`. Without `sides`, it leaves
 * out the commits that dreams and candidates made before they were merged.
 */
export function* revisionsFrom(
  reader: ObjectReader,
  branches: { scope: Scope; head: Oid | undefined }[],
  { since = 0, sides = true } = {},
): Generator<Revision> {
  const seen = new Set<Oid>();
  const frontier: { oid: Oid; commit: Commit; scope: Scope }[] = [];
  const reach = (scope: Scope, oid: Oid | undefined) => {
    if (!oid || seen.has(oid)) return;
    seen.add(oid);
    frontier.push({ oid, commit: readCommit(reader, oid), scope });
    frontier.sort((a, b) => orderOf(a.commit) - orderOf(b.commit));
  };

  for (const { scope, head } of branches) reach(scope, head);
  for (let next = frontier.pop(); next && orderOf(next.commit) >= since; next = frontier.pop()) {
    const revision = revisionOf(next.oid, next.commit, next.scope);
    yield revision;
    const [first, side] = revision.parents;
    reach(next.scope, first);
    // A dream's or candidate's own commit follows its merge. Its base is behind the first parent.
    if (revision.kind === "link" || revision.kind === "sync") reach(next.scope, side);
    else if (side && sides && !seen.has(side)) {
      // Two machines may each have merged it.
      seen.add(side);
      yield readRevision(reader, side, next.scope);
    }
  }
}

function revisionOf(
  oid: Oid,
  { parents, subject, time, trailers }: Commit,
  scope: Scope,
): Revision {
  return {
    revision: oid,
    parents: [...parents],
    kind: trailers.Kind as RevisionKind,
    summary: subject,
    at: new Date(isTime(time) ? time : 0).toISOString(),
    scope,
    note: trailers.Note ?? null,
    session: trailers.Session ?? null,
    turn_id: trailers.Turn ?? null,
    reverts: trailers.Reverts ?? null,
    dream: trailers.Dream ?? null,
  };
}

/** A commit from another store may say anything, and still has a place in the order. */
export function orderOf({ trailers, time }: Commit): number {
  return [Number(trailers.Order), time].find(isTime) ?? 0;
}

function isTime(milliseconds: number): boolean {
  return milliseconds >= 0 && milliseconds < LAST_TIME;
}
