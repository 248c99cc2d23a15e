/** The commits of the memory branches. */

import type { Draft } from "../store/draft.ts";
import { readCommit, writeCommit, type Commit } from "../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import type { Scope } from "./note.ts";

export type RevisionKind = "add" | "forget" | "link";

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
}

export function memoryRef(scope: Scope, project: string): string {
  return `refs/heads/memory/${scope === "user" ? "user" : project}`;
}

/** Moves `ref` from `parents[0]`, which may be absent, to a new revision. */
export function commitRevision(
  draft: Draft,
  ref: string,
  change: {
    tree: Oid;
    parents: (Oid | undefined)[];
    kind: RevisionKind;
    summary: string;
    note?: string;
  },
  time: number,
): Oid {
  const { tree, kind, summary, note } = change;
  const parents = change.parents.filter((parent) => parent !== undefined);
  const order = Math.max(
    Math.floor(time),
    ...parents.map((oid) => orderOf(readCommit(draft, oid)) + 1),
  );
  const trailers = { Kind: kind, ...(note && { Note: note }), Order: String(order) };
  const commit = writeCommit(draft, { tree, parents, time, subject: summary, trailers });
  draft.update(ref, { from: change.parents[0], to: commit });
  return commit;
}

/**
 * The revisions that `heads` lead to, newest first, read as they are asked for. A revision's order
 * is above its parents' whatever the clock said, so none comes before one that builds on it.
 */
export function* revisionsFrom(
  reader: ObjectReader,
  heads: [Scope, Oid | undefined][],
): Generator<Revision> {
  const seen = new Set<Oid>();
  const frontier: (Commit & { oid: Oid; scope: Scope })[] = [];
  const reach = (scope: Scope, oid: Oid | undefined) => {
    if (!oid || seen.has(oid)) return;
    seen.add(oid);
    frontier.push({ ...readCommit(reader, oid), oid, scope });
    frontier.sort((a, b) => orderOf(a) - orderOf(b));
  };

  for (const [scope, head] of heads) reach(scope, head);
  for (let commit = frontier.pop(); commit; commit = frontier.pop()) {
    const { oid, parents, subject, time, trailers, scope } = commit;
    yield {
      revision: oid,
      parents: [...parents],
      kind: trailers.Kind as RevisionKind,
      summary: subject,
      at: new Date(time).toISOString(),
      scope,
      note: trailers.Note ?? null,
    };
    for (const parent of parents) reach(scope, parent);
  }
}

function orderOf({ trailers, time }: Commit): number {
  return Number(trailers.Order ?? time);
}
