/**
 * Which of two lines of an adapter's thread keeps its id. A framework's state cannot be merged, so
 * the other line goes on whole, under the id `<id>@<digits>`.
 */

import { basename, dirname } from "node:path/posix";
import { compareText } from "../../../base/text.ts";
import { isObject, type JsonObject } from "../../../sessions/events.ts";
import { threadDigest } from "../../../sessions/names.ts";
import { firstParents, readCommit, writeCommit } from "../../../store/objects/commit.ts";
import type { Commit } from "../../../store/objects/commit.ts";
import { parseStored } from "../../../store/objects/json.ts";
import { damaged } from "../../../store/objects/object.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../../../store/objects/object.ts";
import type { Judge } from "./plan.ts";

export const judgeThreads: Judge = ({ draft }, { ref, held, coming, base, settled }) => {
  const [ours, theirs] = [changesAfter(draft, held, base), changesAfter(draft, coming, base)];
  let shared = 0;
  while (ours[shared] && ours[shared]?.oid === theirs[shared]?.oid) shared++;
  const [a, b] = [ours.slice(shared), theirs.slice(shared)];
  const precedence =
    a[0] && b[0]
      ? compareText(startOf(a), startOf(b)) || compareText(a[0].oid, b[0].oid)
      : b.length - a.length || compareText(held, coming);
  const holds = settled ? settled === held : precedence < 0;
  const [winner, loser, [own]] = holds ? [held, coming, b] : [coming, held, a];

  const id = threadIdAt(draft, held);
  const forkId = own && `${id.replace(/@[0-9a-f]{12}$/, "")}@${own.oid.slice(0, 12)}`;
  return {
    winner,
    offshoot:
      forkId === undefined
        ? undefined
        : {
            ref: `${dirname(ref)}/${threadDigest(forkId)}`,
            start: () => mark(draft, loser, [], forkId, "Go on as a fork"),
          },
    join: () => mark(draft, winner, [loser], id, "Join two machines"),
  };
};

/** Throws `DAMAGED` unless `tip` is a thread that belongs on `ref`. */
export function checkThread(reader: ObjectReader, ref: string, tip: Oid): void {
  if (threadDigest(threadIdAt(reader, tip)) !== basename(ref))
    throw damaged("its branch holds another thread");
}

export function threadIdAt(reader: ObjectReader, tip: Oid): string {
  for (const [, commit] of firstParents(reader, tip)) {
    const { id, renamed = id } = stepOf(commit);
    if (typeof renamed === "string") return renamed;
  }
  throw damaged("a thread has no id");
}

/** The commits that a framework made, oldest first. */
function changesAfter(reader: ObjectReader, tip: Oid, base: Oid | undefined) {
  const changes: { oid: Oid; time: number; shownAt: string | undefined }[] = [];
  for (const [oid, commit] of firstParents(reader, tip)) {
    if (oid === base) break;
    const { id, change, mirror } = stepOf(commit);
    const [, at] = isObject(mirror) && Array.isArray(mirror.end) ? mirror.end : [];
    const shownAt = typeof at === "string" ? at : undefined;
    if (id !== undefined || change !== undefined) changes.push({ oid, time: commit.time, shownAt });
  }
  return changes.reverse();
}

/** The time that the thread's session goes by too, so that the same line wins in both. */
function startOf(changes: ReturnType<typeof changesAfter>): string {
  const shown = changes.find(({ shownAt }) => shownAt !== undefined);
  return shown?.shownAt ?? new Date(changes[0]?.time ?? 0).toISOString();
}

/** A commit that changes nothing in the thread at `tip` except, if it differs, its id. */
function mark(writer: ObjectWriter, tip: Oid, others: Oid[], id: string, subject: string): Oid {
  const { tree, time, trailers } = readCommit(writer, tip);
  const step = threadIdAt(writer, tip) === id ? {} : { renamed: id };
  const attachment = [Buffer.from(`${JSON.stringify(step)}\n`)];
  const parents = [tip, ...others];
  return writeCommit(writer, { tree, parents, time, subject, trailers, attachment });
}

function stepOf({ attachment = [] }: Commit): Partial<JsonObject> {
  const step = parseStored(Buffer.concat(attachment));
  if (!isObject(step)) throw damaged("a thread's commit holds no change");
  return step;
}
