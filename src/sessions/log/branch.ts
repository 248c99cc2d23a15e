/** A session's branch: one commit for each settled turn, and one for each change between turns. */

import { hash } from "node:crypto";
import { readCommit, writeCommit } from "../../store/objects/commit.ts";
import { parseStored, writeJson } from "../../store/objects/json.ts";
import {
  damaged,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "../../store/objects/object.ts";
import { editTree, readPath } from "../../store/objects/tree.ts";
import { promptOf, promptTextOf, type LoggedEvent } from "../events.ts";
import { seqInTurnId } from "../names.ts";
import { applyEvents, withProgress, type SessionState } from "../state.ts";
import { Chunks } from "./chunks.ts";
import { blobFiles, type Entry } from "./entries.ts";

/** A session as of one commit. Before the first commit there is only a state. */
export interface Tip {
  readonly commit: Oid | undefined;
  readonly tree: Oid | undefined;
  readonly state: SessionState;
}

/** A commit of a session's branch. */
export interface Node {
  readonly oid: Oid;
  readonly parent: Oid | undefined;
  /** The last seq in its log. */
  readonly seq: number;
  /** Whether that last event is one that the commit added, and settles a turn. */
  readonly isTurn: boolean;
}

const STATE_FILE = "session.json";

export function readTip(reader: ObjectReader, commit: Oid): Tip {
  const { tree } = readCommit(reader, commit);
  const file = readPath(reader, tree, STATE_FILE);
  if (!file) throw damaged(`commit ${commit} has no ${STATE_FILE}`);
  return { commit, tree, state: parseStored(file) as SessionState };
}

export function chunksOf(reader: ObjectReader, { tree, state }: Tip): Chunks {
  return new Chunks(reader, tree, state.progress.chunks);
}

/** Names an event so that another line's event at the same seq is not taken for it. */
export type EventMark = [seq: number, at: string];

/** Of the settled event at `seq`, if there is one. */
export function markAt(reader: ObjectReader, tip: Tip, seq: number): EventMark | undefined {
  const [event] = chunksOf(reader, tip).from(seq);
  return event?.seq === seq ? [seq, event.at] : undefined;
}

export function holdsMark(reader: ObjectReader, tip: Tip, [seq, at]: EventMark): boolean {
  return markAt(reader, tip, seq)?.[1] === at;
}

/** Newest first. A fork's nodes go on into those of the session that it came from. */
export function* nodesOf(reader: ObjectReader, head: Oid | undefined): Generator<Node> {
  for (let oid = head; oid;) {
    const node = readNode(reader, oid);
    yield node;
    oid = node.parent;
  }
}

export function readNode(reader: ObjectReader, oid: Oid): Node {
  const { parents, trailers } = readCommit(reader, oid);
  return { oid, parent: parents[0], seq: Number(trailers.Seq), isTurn: "Settlement" in trailers };
}

/** The nodes that settled a turn, newest first. */
export function* turnNodesOf(reader: ObjectReader, head: Oid | undefined): Generator<Node> {
  for (const node of nodesOf(reader, head)) if (node.isTurn) yield node;
}

/**
 * Writes the commit that adds `entries` to `tip`. They hold at most one turn, and then end with its
 * settlement. `start` is that turn's first event, if `tip` has it already. `revise` has the last word
 * on the state. Moving the ref is left to the caller.
 */
export function commitEntries(
  writer: ObjectWriter,
  tip: Tip,
  entries: readonly Entry[],
  options: {
    subject?: string | undefined;
    start?: LoggedEvent | undefined;
    revise?: (state: SessionState) => SessionState;
  } = {},
): Tip & { commit: Oid } {
  const events = entries.map(({ event }) => event);
  const lines = entries.map(({ line }) => line);
  const { files, count } = chunksOf(writer, tip).append(writer, lines);
  let state = withProgress(applyEvents(tip.state, events), { chunks: count });
  state = options.revise?.(state) ?? state;
  files.push([STATE_FILE, writeJson(writer, state)], ...blobFiles(entries));

  const last = events.at(-1);
  const start = options.start ?? events.find(promptOf);
  const trailers: Record<string, string> = { Seq: String(state.progress.next_seq - 1) };
  if (last?.type === "turn_settled") {
    trailers.Settlement = last.settlement;
    if (start && (start.type === "turn_retried" || seqInTurnId(last.turn_id) !== start.seq)) {
      files.push([turnIdPath(last.turn_id), writeJson(writer, start.seq)]);
    }
  }

  const tree = editTree(writer, tip.tree, files);
  const commit = writeCommit(writer, {
    tree,
    parents: tip.commit ? [tip.commit] : [],
    time: Date.parse(state.progress.updated_at),
    subject: options.subject ?? subjectFor(start),
    trailers,
  });
  return { commit, tree, state };
}

/** Writes a commit with the log of the first of `parents`, and `state`. It depends on nothing else. */
export function restate(
  writer: ObjectWriter,
  parents: readonly [Oid, ...Oid[]],
  state: SessionState,
  subject: string,
): Oid {
  const { tree: before, time } = readCommit(writer, parents[0]);
  const tree = editTree(writer, before, [[STATE_FILE, writeJson(writer, state)]]);
  const trailers = { Seq: String(state.progress.next_seq - 1) };
  return writeCommit(writer, { tree, parents, time, subject, trailers });
}

/** The seq at which the latest attempt at `turnId` would start. The caller checks that it does. */
export function likelyStartOf(reader: ObjectReader, tip: Tip, turnId: string): number | undefined {
  const file = readPath(reader, tip.tree, turnIdPath(turnId));
  return file ? (parseStored(file) as number) : seqInTurnId(turnId);
}

function turnIdPath(turnId: string): string {
  const digest = hash("sha1", turnId);
  return `turns/${digest.slice(0, 1)}/${digest.slice(1, 2)}/${digest.slice(2, 3)}/${digest}`;
}

function subjectFor(start: LoggedEvent | undefined): string {
  return promptTextOf(start).trim() || "(no prompt text)";
}
