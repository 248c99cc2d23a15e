/** What only this machine holds of a session goes where the session's line goes. */

import { basename } from "node:path/posix";
import { changeCard, readCard } from "../../../sessions/cards.ts";
import { addToInbox, readInbox, removeFromInbox } from "../../../sessions/inbox.ts";
import { readNode, readTip } from "../../../sessions/log/branch.ts";
import { toEntry } from "../../../sessions/log/entries.ts";
import { commitPending, readPending } from "../../../sessions/log/pending.ts";
import { PENDING_REFS, SESSION_REFS } from "../../../sessions/names.ts";
import { treeOf } from "../../../store/branch.ts";
import type { Draft } from "../../../store/draft.ts";
import { readCommit, sharedFirstParent } from "../../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { findPath } from "../../../store/objects/tree.ts";
import { readReceipts, writeReceipt } from "../../../work/loops/jobs.ts";
import { CHECKPOINT_REFS, inheritCheckpoints } from "../../../workspace/checkpoints.ts";
import type { Plan } from "./plan.ts";

/** What a plan does to the line that a session had here. */
export interface Move {
  readonly from: string;
  readonly to: string;
  readonly before: Oid;
  readonly after: Oid;
}

/** Where several lines end in one session, the longest comes first. */
export function movesOf({ lines, draft }: Plan): Move[] {
  return [...lines].flatMap(([ref, { tip: after, owners }]) =>
    owners.flatMap((owner) => {
      const before = draft.ref(owner);
      if (!before || !ref.startsWith(SESSION_REFS)) return [];
      return { from: basename(owner), to: basename(ref), before, after };
    }),
  );
}

/** Whether a turn that was pending before the move still comes next after it. */
export function keepsLog(reader: ObjectReader, { before, after }: Move): boolean {
  const logAt = (commit: Oid) => findPath(reader, treeOf(reader, commit), "log");
  return logAt(before) === logAt(after);
}

/** Call it in the transaction that moves the branches. */
export function moveBelongings(draft: Draft, moves: readonly Move[]): void {
  movePending(draft, moves);
  for (const move of moves) if (move.from === move.to) moveCard(draft, move);
  const leaving = moves.filter(({ from, to }) => from !== to);
  if (leaving.length === 0) return;
  moveCheckpoints(draft, moves, leaving);

  const inboxes = leaving.map((move) => ({ ...move, messages: readInbox(draft, move.from) }));
  for (const { from, to, messages } of inboxes) {
    removeFromInbox(draft, from, messages);
    for (const message of messages) addToInbox(draft, to, message);
  }
  for (const [job, receipt] of Object.entries(readReceipts(draft))) {
    const { last } = receipt;
    const session = leaving.find(({ from }) => from === last?.session)?.to;
    if (last && session) writeReceipt(draft, job, { ...receipt, last: { ...last, session } });
  }
}

/** A card is on the state branch of its session's project, which a join of two imports can change. */
function moveCard(draft: Draft, { before, after }: Move): void {
  const [old, now] = [readTip(draft, before).state, readTip(draft, after).state];
  const card = old.project === now.project ? {} : readCard(draft, old);
  if (Object.keys(card).length === 0) return;
  const message = { subject: "Bring a card along", time: readCommit(draft, after).time };
  changeCard(draft, now, { ...card, ...readCard(draft, now) }, message);
}

/** A chain's oldest commit has the session's head as its parent, so it is written anew. */
function movePending(draft: Draft, moves: readonly Move[]): void {
  const turns = moves.flatMap((move) => {
    const link = draft.ref(PENDING_REFS + move.from);
    if (!link || move.before === move.after) return [];
    const turn = { ...move, ...readPending(draft, link), time: readCommit(draft, link).time };
    draft.update(PENDING_REFS + move.from, { from: link, to: undefined });
    return turn;
  });
  for (const { to, after, events, facts, time } of turns) {
    const entries = events.map((event) => toEntry(draft, event));
    const link = commitPending(draft, { commit: after, tree: undefined }, entries, facts, time);
    draft.update(PENDING_REFS + to, { from: undefined, to: link.commit });
  }
}

function moveCheckpoints(draft: Draft, moves: readonly Move[], leaving: readonly Move[]): void {
  const chains = new Map(moves.map(({ from }) => [from, draft.ref(CHECKPOINT_REFS + from)]));
  const set = (id: string, to: Oid | undefined) =>
    draft.update(CHECKPOINT_REFS + id, { from: draft.ref(CHECKPOINT_REFS + id), to });
  for (const { from } of leaving) set(from, undefined);
  for (const { to } of leaving) {
    const arrivals = moves.filter((move) => move.to === to).map(({ from }) => chains.get(from));
    set(to, arrivals.find(Boolean));
  }
  // The line that now has the id keeps those from before the two parted.
  for (const { from, to, before } of leaving) {
    const base = sharedFirstParent(draft, before, draft.ref(SESSION_REFS + from) ?? before);
    if (base && !draft.ref(CHECKPOINT_REFS + from))
      inheritCheckpoints(draft, to, from, readNode(draft, base).seq);
  }
}
