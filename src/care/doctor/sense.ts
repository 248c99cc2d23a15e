/** Checks that what a ref leads to means something, and says what is hurt where it does not. */

import { basename } from "node:path/posix";
import { hasCode, messageOf } from "../../base/errors.ts";
import { decodeNote, idInPath } from "../../memory/note.ts";
import { readCard } from "../../sessions/cards.ts";
import { buildContext } from "../../sessions/context.ts";
import type { LoggedEvent } from "../../sessions/events.ts";
import { chunksOf, nodesOf } from "../../sessions/log/branch.ts";
import { withPayloads } from "../../sessions/log/entries.ts";
import { transcriptAt } from "../../sessions/lookup.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import { treeOf } from "../../store/branch.ts";
import { checkFormat, META_REF } from "../../store/format.ts";
import { parseStored } from "../../store/objects/json.ts";
import { damaged, type Oid } from "../../store/objects/object.ts";
import { readTree, walkFiles } from "../../store/objects/tree.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { areaOf, type Problem } from "./report.ts";
import { pendingChain } from "./session-relics.ts";
import { latestState, readableLine } from "./strays.ts";
import { commitIn, type Wholeness } from "./wholeness.ts";

/** What is wrong with a ref whose objects are all there, if anything. */
export function nonsenseIn(remains: Remains, name: string, oid: Oid): string | undefined {
  try {
    const area = areaOf(name);
    if (name === META_REF) checkFormat(remains, oid);
    else if (name.startsWith(PENDING_REFS)) checkPending(remains, basename(name), oid);
    else if (area === "session") checkSession(remains, basename(name), oid);
    else if (area === "memory") {
      for (const [path, blob] of walkFiles(remains, treeOf(remains, oid)))
        if (idInPath(path)) decodeNote(remains.read(blob).data);
    } else if (area === "checkpoints") treeOf(remains, oid);
    else if (area === "local" && remains.typeOf(oid) === "blob")
      parseStored(remains.read(oid).data);
    else if (area === "state" || area === "thread") {
      for (const [path, blob] of walkFiles(remains, treeOf(remains, oid)))
        if (path.endsWith(".json")) parseStored(remains.read(blob).data);
    }
    return undefined;
  } catch (error) {
    // JSON of the wrong shape shows as a `TypeError` in whatever reads it.
    if (!hasCode(error, "DAMAGED") && (error as Error).name !== "TypeError") throw error;
    return messageOf(error).replace(/^The store is damaged: (.*)\.$/s, "$1");
  }
}

function checkSession(remains: Remains, id: string, head: Oid): void {
  // The counter is checked on its own, and its loss hurts no session.
  const transcript = transcriptAt(
    { read: (oid) => remains.read(oid), ref: () => undefined },
    id,
    head,
    undefined,
  );
  const turns = new Set<number>();
  for (const { seq, isTurn } of nodesOf(remains, head)) if (isTurn) turns.add(seq);
  const live: LoggedEvent[] = [];
  let last = 0;
  for (const event of chunksOf(remains, transcript.tip).from(1)) {
    if (!(event.seq > last)) throw damaged(`seq ${event.seq} follows seq ${last}`);
    const whole = withPayloads(remains, event);
    last = whole.seq;
    if (last >= transcript.state.progress.context_from && !transcript.isRewound(last))
      live.push(whole);
    if (event.type === "turn_settled" && !turns.delete(last))
      throw damaged(`the turn at seq ${last} has no commit`);
  }
  if (turns.size > 0) throw damaged(`no turn settles at seq ${[...turns].join(", ")}`);
  if (last >= transcript.state.progress.next_seq)
    throw damaged(`its log goes on to seq ${last}, past its state`);
  // As `transcript.context()`, without reading the log a second time.
  buildContext(live);
}

function checkPending(remains: Remains, id: string, oid: Oid): void {
  const head = remains.ref(SESSION_REFS + id);
  const { base } = pendingChain(remains, oid);
  if (!head || base !== head) throw damaged("its turn in progress does not follow its last commit");
}

/** The problem `message` of the ref `name`, with the session that it belongs to. */
export function problemOf(
  remains: Remains,
  wholeness: Wholeness,
  name: string,
  message: string,
): Problem {
  const problem = { area: areaOf(name), subject: name, message };
  const id = /\/(ses_\w+)$/.exec(name)?.[1];
  if (!id) return problem;
  const head = remains.ref(SESSION_REFS + id);
  const state = latestState(remains, head);
  const label = state
    ? (unlessDamaged(() => readCard(remains, state).label?.text) ?? state.label)
    : null;
  const seqs = name.startsWith(SESSION_REFS) ? hurtSeqs(remains, wholeness, head) : [];
  return { ...problem, session: { id, label, seqs } };
}

function hurtSeqs(
  remains: Remains,
  wholeness: Wholeness,
  head: Oid | undefined,
): [number, number][] {
  const ranges: [number, number][] = [];
  let before = 0;
  for (const [position, [, { tree, parents, trailers }]] of [...readableLine(remains, head)]
    .reverse()
    .entries()) {
    const seq = Number(trailers.Seq);
    if (
      seq > before &&
      (addsHole(remains, wholeness, tree, commitIn(remains, parents[0])?.tree) ||
        (position === 0 && parents.length > 0))
    ) {
      const last = ranges.at(-1);
      if (last?.[1] === before) last[1] = seq;
      else ranges.push([before + 1, seq]);
    }
    before = seq;
  }
  return ranges;
}

/** Whether `oid` lacks something that its version `before` did not have too. */
function addsHole(
  remains: Remains,
  wholeness: Wholeness,
  oid: Oid,
  before: Oid | undefined,
): boolean {
  if (oid === before || wholeness.of(oid)) return false;
  const [entries, former] = [oid, before].map((tree) =>
    unlessDamaged(() => readTree(remains, tree)),
  );
  const was = (name: string) => former?.find((entry) => entry.name === name)?.oid;
  return entries?.some(({ name, oid }) => addsHole(remains, wholeness, oid, was(name))) ?? true;
}
