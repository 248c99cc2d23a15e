/**
 * The turn in progress: a chain of commits on top of the session's branch, one for each append.
 * Each carries its events in its own message, so an append is one object and costs only its own
 * bytes. Settling replaces the chain by one commit.
 */

import { firstParents, writeCommit } from "../../store/objects/commit.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../../store/objects/object.ts";
import { editTree } from "../../store/objects/tree.ts";
import type { LoggedEvent } from "../events.ts";
import { blobFiles, parseLines, withPayloads, type Entry } from "./entries.ts";

/** What each pending commit says of the whole turn so far. */
export interface PendingFacts {
  readonly order: number;
  /** Whether a person or a script has driven the session. */
  readonly driven: boolean;
  /** Whether a model or tool may have acted on the turn. */
  readonly dispatched: boolean;
}

/** The end of a chain. Its tree holds the blobs that the chain's events name. */
export interface Link {
  readonly commit: Oid | undefined;
  readonly tree: Oid | undefined;
}

export interface PendingTurn {
  readonly link: Link;
  readonly facts: PendingFacts;
  readonly events: LoggedEvent[];
}

export function commitPending(
  writer: ObjectWriter,
  last: Link,
  entries: readonly Entry[],
  facts: PendingFacts,
  time: number,
): Link {
  const blobs = blobFiles(entries);
  const tree = last.tree && blobs.length === 0 ? last.tree : editTree(writer, last.tree, blobs);
  const commit = writeCommit(writer, {
    tree,
    parents: last.commit ? [last.commit] : [],
    time,
    subject: "Pending",
    trailers: { Pending: `${facts.order} ${Number(facts.driven)} ${Number(facts.dispatched)}` },
    attachment: entries.map(({ line }) => line),
  });
  return { commit, tree };
}

/**
 * Reads it at once, because its commits may be gone once it has settled. Given `after`, it goes
 * back only as far as the append that holds the next seq, or else the latest event.
 */
export function readPending(reader: ObjectReader, head: Oid, after = -1): PendingTurn {
  const appends: LoggedEvent[][] = [];
  let newest: { tree: Oid; facts: string } | undefined;
  for (const [, { tree, trailers, attachment = [] }] of firstParents(reader, head)) {
    if (trailers.Pending === undefined) break;
    newest ??= { tree, facts: trailers.Pending };
    const events = attachment.flatMap(parseLines).map((event) => withPayloads(reader, event));
    appends.push(events);
    if (events[0] && events[0].seq <= after + 1) break;
  }
  const [order = 0, driven, dispatched] = newest?.facts.split(" ").map(Number) ?? [];
  return {
    link: { commit: head, tree: newest?.tree },
    facts: { order, driven: driven === 1, dispatched: dispatched !== 0 },
    events: appends.reverse().flat(),
  };
}

/** How long an imported turn waits for its source. A question can wait overnight for its answer. */
export const QUIET_AFTER_MS = 24 * 3600_000;

/** An imported turn has no driver that could die. It is pending because its source may go on. */
export function awaitsSource(pending: PendingTurn | undefined): boolean {
  return pending?.events[0]?.origin !== undefined;
}
