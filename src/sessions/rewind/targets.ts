/** The prompts that a session can go back to, and how much each would undo. */

import { pageSize, type Page, type PageOptions } from "../../base/page.ts";
import type { RefReader } from "../../store/draft.ts";
import { changesIn, checkpointsOf } from "../../workspace/checkpoints.ts";
import { isFolder, keyOf, type Entry } from "../../workspace/entries.ts";
import { chunksOf } from "../log/branch.ts";
import type { Transcript, TurnSummary } from "../transcript.ts";

/** Both counts cover this turn and all that came after it. */
export interface RewindTarget extends TurnSummary {
  /** Prompts, answers and tool results. */
  items: number;
  /** Those that the session left other than it found them. */
  files: number;
}

/** Newest first. It reads history alone: only a dry run tells of conflicts in the workspace. */
export function rewindTargets(
  reader: RefReader,
  transcript: Transcript,
  options: PageOptions,
): Page<RewindTarget> {
  const size = pageSize(options);
  const turns = transcript.turns({ limit: size === Infinity ? 0 : size + 1 }).items;
  const eventsAfter = takerOf(chunksOf(reader, transcript.tip).newestFirst());
  const checkpointsAfter = takerOf(checkpointsOf(reader, transcript.state.id));
  const latest = new Map<string, ReturnType<typeof fileKey>>();
  const changed = new Set<string>();
  let items = 0;

  const targets = turns.slice(0, size).map((turn, position) => {
    let start = turn.seq;
    for (const event of eventsAfter(turns[position + 1]?.seq ?? 0)) {
      if (transcript.isRewound(event.seq)) continue;
      if (event.type === "message") items++;
      if ("turn_id" in event) start = event.seq;
    }
    for (const checkpoint of checkpointsAfter(start - 1)) {
      for (const { path, before, after } of checkpoint.isVoid
        ? []
        : changesIn(reader, checkpoint)) {
        if (!latest.has(path)) latest.set(path, fileKey(after));
        if (latest.get(path) === fileKey(before)) changed.delete(path);
        else changed.add(path);
      }
    }
    return { ...turn, items, files: changed.size };
  });
  return { items: targets, more: turns.length > size };
}

function fileKey(entry: Entry | null) {
  return keyOf(isFolder(entry) ? null : entry);
}

/** Each call goes on from where the last one stopped, down to just after `seq`. */
function takerOf<T extends { seq: number }>(newestFirst: Iterable<T>) {
  const iterator = newestFirst[Symbol.iterator]();
  let next = iterator.next();
  return function* (seq: number): Generator<T> {
    for (; !next.done && next.value.seq > seq; next = iterator.next()) yield next.value;
  };
}
