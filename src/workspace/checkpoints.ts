/**
 * A session's checkpoints: a chain of commits, one for each time that it changed files. Each holds
 * the folders `before` and `after`, which differ in just what was changed.
 */

import type { Draft, RefReader } from "../store/draft.ts";
import { firstParents, writeCommit } from "../store/objects/commit.ts";
import { jsonLine, parseStored } from "../store/objects/json.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import { findPath, writeTree } from "../store/objects/tree.ts";
import { changesBetween, FOLDER, treeEntry, type PathChange } from "./entries.ts";
import type { RawPath } from "./paths.ts";
import type { Skipped } from "./scan/snapshot.ts";
import type { Unprotected } from "./unprotected.ts";

export const CHECKPOINT_REFS = "refs/checkpoints/";

/** What is about to change files. */
export interface Occasion {
  session: string;
  /** The seq that the session's next event will have. */
  seq: number;
  /** `null` for a rewind or a redo. */
  turn_id: string | null;
  /** A tool's name, `rewind` or `redo`. */
  tool: string;
}

export interface Facts extends Occasion {
  id: string;
  /** How the changes are known: from making them, or by comparing two scans. */
  by: "write" | "scan" | "restore";
  root: string;
  checkout: string;
  unprotected: Unprotected[];
  /** Changed paths that may have been changed by someone else. */
  contested: RawPath[];
  /** While a command runs there is no `after` yet, and this is what its first scan left out. */
  skipped?: Skipped[] | undefined;
  /** Files that a purge has changed here, so that they are no longer as they were saved. */
  purged?: RawPath[] | undefined;
  /** Its changes were not made, or were taken back. It stays for what its `before` has saved. */
  isVoid?: true;
  /** It stands for itself and all before it, which gc has dropped. It is also void. */
  isDropped?: true;
  /** With `isDropped`: none of them with a later seq than this changed a file. */
  lastChange?: number;
}

export interface Checkpoint extends Facts {
  commit: Oid;
  parent: Oid | undefined;
  time: number;
  before: Oid | undefined;
  after: Oid | undefined;
}

export type NewCheckpoint = Facts & Pick<Checkpoint, "before" | "after">;

/** Newest first. A fork's go on into those that it inherited. */
export function* checkpointsFrom(
  reader: ObjectReader,
  head: Oid | undefined,
): Generator<Checkpoint> {
  for (const [commit, { tree, parents, time, attachment = [] }] of firstParents(reader, head)) {
    const facts = parseStored(Buffer.concat(attachment)) as Facts;
    const [before, after] = ["before", "after"].map((side) => findPath(reader, tree, side));
    yield { ...facts, commit, parent: parents[0], time, before, after };
  }
}

export function checkpointsOf(reader: RefReader, session: string): Generator<Checkpoint> {
  return checkpointsFrom(reader, reader.ref(CHECKPOINT_REFS + session));
}

export function changesIn(reader: ObjectReader, { before, after }: Checkpoint): PathChange[] {
  return after ? [...changesBetween(reader, before, after)] : [];
}

export function addCheckpoint(draft: Draft, checkpoint: NewCheckpoint, time: number): Checkpoint {
  const parent = draft.ref(CHECKPOINT_REFS + checkpoint.session);
  return commitCheckpoint(draft, checkpoint, { time, parent, replaces: parent });
}

/** Replaces `latest`, which must still be the end of its chain. */
export function amendCheckpoint(draft: Draft, latest: Checkpoint, changes: Partial<NewCheckpoint>) {
  const { commit, parent, time, ...rest } = latest;
  return commitCheckpoint(draft, { ...rest, ...changes }, { time, parent, replaces: commit });
}

/** Gives a fork the checkpoints of the events that it inherits, which end at `seq`. */
export function inheritCheckpoints(draft: Draft, source: string, fork: string, seq: number): void {
  for (const checkpoint of checkpointsOf(draft, source)) {
    // A tool's checkpoint comes just after its call, and a restore's just before its event.
    const isInherited = checkpoint.seq <= (checkpoint.by === "restore" ? seq : seq + 1);
    if (!isInherited && !checkpoint.isDropped) continue;
    const { commit, parent, time, ...mark } = checkpoint;
    const lastChange = Math.min(seq, lastChangeIn(checkpoint));
    // Some of what a later mark stands for is inherited, so the fork needs a mark of its own.
    const to = isInherited
      ? commit
      : writeCheckpoint(draft, { ...mark, seq, lastChange }, time, parent);
    draft.update(CHECKPOINT_REFS + fork, { from: undefined, to });
    return;
  }
}

/**
 * Replaces the checkpoints from before `time` by one that says so, and gives their ids. A turn keeps
 * all of its checkpoints or none.
 */
export function dropCheckpoints(draft: Draft, session: string, time: number): string[] {
  const chain = [...checkpointsOf(draft, session)];
  const oldestKept = chain.findLast((checkpoint) => checkpoint.time >= time);
  const stays = (checkpoint: Checkpoint) =>
    checkpoint === oldestKept ||
    (!!checkpoint.turn_id && checkpoint.turn_id === oldestKept?.turn_id);
  const kept = chain.splice(0, chain.findLastIndex(stays) + 1);
  const [newest] = chain;
  if (!newest || newest.isDropped) return [];

  const emptied = { before: undefined, after: undefined, skipped: undefined };
  const lastChange = chain.reduce(
    (last, checkpoint) => Math.max(last, lastChangeIn(checkpoint)),
    0,
  );
  const mark = { ...newest, ...emptied, unprotected: [], contested: [], lastChange };
  rechain(draft, session, undefined, [...kept, { ...mark, isVoid: true, isDropped: true }]);
  return chain.flatMap(({ id, isDropped }) => (isDropped ? [] : id));
}

/** The last seq at which a checkpoint, or any that it stands for, matters to a rewind. 0 is none. */
export function lastChangeIn(checkpoint: Checkpoint): number {
  const { seq, by, before, after, unprotected, isVoid, isDropped, lastChange = seq } = checkpoint;
  if (isDropped) return lastChange;
  const isIdle = by !== "restore" && before === after && unprotected.length === 0;
  return isVoid || isIdle ? 0 : seq;
}

/** If the chain `saved` has the checkpoints that a session has dropped, gives a way to put them back. */
export function regainerOf(draft: Draft, session: string, saved: Oid): (() => void) | undefined {
  const kept = [...checkpointsOf(draft, session)];
  const mark = kept.pop();
  for (const { id, isDropped, commit } of mark?.isDropped ? checkpointsFrom(draft, saved) : []) {
    if (id === mark?.id && !isDropped) return () => rechain(draft, session, commit, kept);
  }
  return undefined;
}

/** Makes a session's chain `base` and then `checkpoints`, which are newest first. */
function rechain(draft: Draft, session: string, base: Oid | undefined, checkpoints: Checkpoint[]) {
  let head = base;
  for (const { commit, parent, time, ...checkpoint } of checkpoints.toReversed())
    head = writeCheckpoint(draft, checkpoint, time, head);
  const ref = CHECKPOINT_REFS + session;
  draft.update(ref, { from: draft.ref(ref), to: head });
}

function commitCheckpoint(
  draft: Draft,
  checkpoint: NewCheckpoint,
  { time, parent, replaces }: { time: number; parent: Oid | undefined; replaces: Oid | undefined },
): Checkpoint {
  const commit = writeCheckpoint(draft, checkpoint, time, parent);
  draft.update(CHECKPOINT_REFS + checkpoint.session, { from: replaces, to: commit });
  return { ...checkpoint, commit, parent, time };
}

function writeCheckpoint(
  draft: Draft,
  { before, after, ...facts }: NewCheckpoint,
  time: number,
  parent: Oid | undefined,
): Oid {
  const sides = Object.entries({ before, after }).flatMap(([name, tree]) =>
    tree ? [treeEntry(name, FOLDER, tree)] : [],
  );
  return writeCommit(draft, {
    tree: writeTree(draft, sides),
    parents: parent ? [parent] : [],
    time,
    subject: `Checkpoint of ${facts.tool}`,
    trailers: { Seq: String(facts.seq) },
    attachment: [Buffer.from(jsonLine(facts))],
  });
}
