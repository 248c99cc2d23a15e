/** How far dreams have read each session. */

import type { Draft, RefReader } from "../store/draft.ts";
import type { Oid } from "../store/objects/object.ts";
import { changeCard, readCard } from "./cards.ts";
import { isOnLine } from "./line.ts";
import { nodesOf, readTip } from "./log/branch.ts";
import { SESSION_REFS } from "./names.ts";
import type { SessionState } from "./state.ts";

type Subject = Pick<SessionState, "id" | "project" | "forked_from">;

/** The seq that dreams have read up to, and how many turns have settled after it up to the node `head`. */
export function undreamed(reader: RefReader, session: Subject, head: Oid | undefined) {
  // What a fork inherited is read once, as part of the session that it came from.
  const after = readCard(reader, session).dreamed ?? session.forked_from?.seq ?? 0;
  const seqs: number[] = [];
  for (const { seq, isTurn } of nodesOf(reader, head)) {
    if (seq <= after) break;
    if (isTurn) seqs.push(seq);
  }
  const gaps = head && seqs.length > 1 ? readTip(reader, head).state.progress.gaps : [];
  return { after, turns: seqs.filter((seq) => isOnLine(gaps, seq)).length };
}

export function isDreamed(reader: RefReader, session: Subject, seq: number): boolean {
  return seq <= (readCard(reader, session).dreamed ?? 0);
}

export function markDreamed(draft: Draft, session: Subject, seq: number, time: number): void {
  if (isDreamed(draft, session, seq)) return;
  changeCard(draft, session, { dreamed: seq }, { subject: `Dreamed up to seq ${seq}`, time });
}

/** Keeps dreams from ever reading the turns that the session has had so far. */
export function passOver(draft: Draft, id: string, time: number): void {
  const head = draft.ref(SESSION_REFS + id);
  const state = head && readTip(draft, head).state;
  if (state) markDreamed(draft, state, state.progress.next_seq - 1, time);
}
