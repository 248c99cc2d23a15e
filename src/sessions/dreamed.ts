/** How far dreams have read each session. */

import type { Draft, RefReader } from "../store/draft.ts";
import type { Oid } from "../store/objects/object.ts";
import { changeCard, readCard } from "./cards.ts";
import { isOnLine } from "./line.ts";
import { holdsMark, markAt, nodesOf, readTip, type Tip } from "./log/branch.ts";
import { SESSION_REFS } from "./names.ts";
import type { SessionState } from "./state.ts";

type Subject = Pick<SessionState, "id" | "project" | "forked_from">;

/** The seq that dreams have read up to, and how many turns have settled after it up to the node `head`. */
export function undreamed(reader: RefReader, session: Subject, head: Oid | undefined) {
  // What a fork inherited is read once, as part of the session that it came from.
  const after = markOf(reader, session) ?? session.forked_from?.seq ?? 0;
  const seqs: number[] = [];
  for (const { seq, isTurn } of nodesOf(reader, head)) {
    if (seq <= after) break;
    if (isTurn) seqs.push(seq);
  }
  const gaps = head && seqs.length > 1 ? readTip(reader, head).state.progress.gaps : [];
  return { after, turns: seqs.filter((seq) => isOnLine(gaps, seq)).length };
}

export function isDreamed(reader: RefReader, session: Subject, seq: number): boolean {
  return seq <= (markOf(reader, session) ?? 0);
}

export function markDreamed(draft: Draft, session: Subject, seq: number, time: number): void {
  if (isDreamed(draft, session, seq)) return;
  const tip = tipOf(draft, session.id);
  const mark = tip && markAt(draft, tip, seq);
  const others = (readCard(draft, session).dreamed_to ?? []).filter(
    (other) => tip && !holdsMark(draft, tip, other),
  );
  const card = { dreamed: seq, dreamed_to: mark ? [...others, mark] : others };
  changeCard(draft, session, card, { subject: `Dreamed up to seq ${seq}`, time });
}

/** Keeps dreams from ever reading the turns that the session has had so far. */
export function passOver(draft: Draft, id: string, time: number): void {
  const state = tipOf(draft, id)?.state;
  if (state) markDreamed(draft, state, state.progress.next_seq - 1, time);
}

/**
 * Where two machines' lines have had one id, its card has the marks of both. Each line then goes by
 * those whose events it holds, and the one that became a fork looks on its family's card too.
 */
function markOf(reader: RefReader, session: Subject): number | undefined {
  const { dreamed, dreamed_to = [] } = readCard(reader, session);
  const tip = dreamed !== undefined || session.forked_from ? tipOf(reader, session.id) : undefined;
  if (!tip) return dreamed;
  const { parted, family, forked_from, project } = tip.state;
  const isCertain = dreamed !== undefined && dreamed <= (parted ?? Infinity);
  if (isCertain || (dreamed === undefined && !family)) return dreamed;

  const relatives = family && forked_from ? [family, forked_from.session] : [];
  const inherited = relatives.flatMap((id) => readCard(reader, { id, project }).dreamed_to ?? []);
  const own = [...dreamed_to, ...inherited].filter((mark) => holdsMark(reader, tip, mark));
  const shared = dreamed === undefined ? forked_from?.seq : parted;
  return Math.max(shared ?? 0, ...own.map(([seq]) => seq));
}

function tipOf(reader: RefReader, id: string): Tip | undefined {
  const head = reader.ref(SESSION_REFS + id);
  return head ? readTip(reader, head) : undefined;
}
