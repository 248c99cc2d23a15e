/**
 * The turn in progress: a chain of small commits on top of the session's branch, one for each
 * append. An append therefore costs only its own bytes. Settling replaces the chain by one commit.
 */

import { firstParents, writeCommit } from "../../store/objects/commit.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../../store/objects/object.ts";
import { editTree, readPath } from "../../store/objects/tree.ts";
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

export interface PendingTurn extends PendingFacts {
  readonly commit: Oid;
  readonly events: LoggedEvent[];
}

const EVENTS_FILE = "events.jsonl";

export function commitPending(
  writer: ObjectWriter,
  parent: Oid | undefined,
  entries: readonly Entry[],
  facts: PendingFacts,
  time: number,
): Oid {
  const lines = writer.write("blob", Buffer.concat(entries.map(({ line }) => line)));
  return writeCommit(writer, {
    tree: editTree(writer, undefined, [[EVENTS_FILE, lines], ...blobFiles(entries)]),
    parents: parent ? [parent] : [],
    time,
    subject: "Pending",
    trailers: {
      Order: String(facts.order),
      Driven: String(facts.driven),
      Dispatched: String(facts.dispatched),
    },
  });
}

/** Reads it whole, because its commits may be gone once it has settled. */
export function readPending(reader: ObjectReader, commit: Oid): PendingTurn {
  const appends: LoggedEvent[][] = [];
  let newest: Readonly<Record<string, string>> | undefined;
  for (const { tree, trailers } of firstParents(reader, commit)) {
    const lines = readPath(reader, tree, EVENTS_FILE);
    if (!lines) break;
    newest ??= trailers;
    appends.push(parseLines(lines).map((event) => withPayloads(reader, event)));
  }
  return {
    commit,
    events: appends.reverse().flat(),
    order: Number(newest?.Order),
    driven: newest?.Driven === "true",
    dispatched: newest?.Dispatched !== "false",
  };
}
