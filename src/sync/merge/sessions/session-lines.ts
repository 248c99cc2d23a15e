/** Which of two lines of a session keeps its id, and what the other becomes. */

import { basename } from "node:path/posix";
import { compareText } from "../../../base/text.ts";
import { isOnLine } from "../../../sessions/line.ts";
import { chunksOf, readTip, restate, type Tip } from "../../../sessions/log/branch.ts";
import { derivedId, SESSION_REFS } from "../../../sessions/names.ts";
import { forkLabel, type SessionState } from "../../../sessions/state.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { isEqual } from "../three-way.ts";
import { handleFor } from "./handles.ts";
import { partingOf, type Utterance } from "./parting.ts";
import type { Judge, Plan } from "./plan.ts";

interface Side {
  readonly oid: Oid;
  readonly tip: Tip;
  /** The first thing that only this line says. */
  readonly own: Utterance | undefined;
}

export const judgeSessions: Judge = (plan, { ref, held, coming, base, settled }) => {
  const { draft } = plan;
  const [ours, theirs] = [readTip(draft, held), readTip(draft, coming)];
  const common = base ? readTip(draft, base).state : undefined;
  const from = common?.progress.next_seq ?? 1;
  const [ourOwn, theirOwn] = partingOf(draft, ours, theirs, from);
  const a: Side = { oid: held, tip: ours, own: ourOwn };
  const b: Side = { oid: coming, tip: theirs, own: theirOwn };

  const family = ours.state.family ?? ours.state.id;
  const forkId = ({ record, at, digest }: Utterance) => {
    // An import looks for the fork under this id, unless the record is what both lines start with.
    const isByRecord = record !== undefined && ourOwn?.record !== theirOwn?.record;
    return isByRecord ? derivedId(family, record) : derivedId(family, at, digest);
  };
  const holds = settled ? settled === held : precedence(plan, a, b, forkId) < 0;
  const [winner, loser] = holds ? [a, b] : [b, a];
  const id = loser.own && forkId(loser.own);

  return {
    winner: winner.oid,
    offshoot:
      id === undefined
        ? undefined
        : {
            ref: SESSION_REFS + id,
            start() {
              const state = forkState(draft, loser, { id, family, session: basename(ref) });
              return restate(draft, [loser.oid], state, "Go on as a fork");
            },
          },
    join() {
      // A line that is on its way to an offshoot still has the id that it lost.
      const { state } = winner.tip;
      const named = state.id === ours.state.id ? state : { ...state, ...identityOf(ours.state) };
      // Two imports may have placed one source in different projects. Both go on listing it.
      const { project } = named.project === named.place.project && !base ? loser.tip.state : named;
      const partings = [ours.state.parted, theirs.state.parted];
      if (winner.own && loser.own) partings.push(Math.min(winner.own.seq, loser.own.seq) - 1);
      const known = partings.filter((seq) => seq !== undefined);
      const parted = known.length > 0 ? Math.min(...known) : undefined;
      const settings =
        common && !loser.own ? settingsOf(common, state, loser.tip.state) : state.settings;
      return restate(
        draft,
        [winner.oid, loser.oid],
        { ...named, project, parted, settings },
        "Join two machines",
      );
    },
  };
};

/** Negative if `a` keeps the id. */
function precedence(plan: Plan, a: Side, b: Side, forkId: (own: Utterance) => string): number {
  const byCommit = compareText(a.oid, b.oid);
  if (a.own && b.own) {
    // One machine's import may have made the other's line a fork already.
    const hasFork = (own: Utterance) =>
      Number(own.record !== undefined && plan.lineOf(SESSION_REFS + forkId(own)) !== undefined);
    return (
      hasFork(a.own) - hasFork(b.own) ||
      compareText(a.own.at, b.own.at) ||
      compareText(a.own.digest, b.own.digest)
    );
  }
  if (a.own ?? b.own) return a.own ? -1 : 1;
  const [one, other] = [a.tip.state, b.tip.state];
  const isCopy = ({ imported_from }: SessionState) => Number(imported_from === "reverie");
  return (
    isCopy(one) - isCopy(other) ||
    other.progress.next_seq - one.progress.next_seq ||
    compareText(other.progress.updated_at, one.progress.updated_at) ||
    byCommit
  );
}

/** A provider, its model, effort and host belong together. A permission mode never travels. */
function settingsOf(base: SessionState, winner: SessionState, absorbed: SessionState) {
  const { permission_mode } = winner.settings;
  const isUnchanged = isEqual({ ...base.settings, permission_mode }, winner.settings);
  return isUnchanged ? { ...absorbed.settings, permission_mode } : winner.settings;
}

function forkState(
  reader: ObjectReader,
  { tip, own }: Side,
  { id, family, session }: { id: string; family: string; session: string },
): SessionState {
  const { state } = tip;
  const seq = (own?.seq ?? 1) - 1;
  const label = forkLabel(state.family ? state.label.replace(/ \(fork\)$/, "") : state.label);
  return {
    ...state,
    id,
    family,
    label,
    handle: handleFor(state.handle, id),
    key: null,
    parted: undefined,
    created_at: own?.at ?? state.created_at,
    forked_from: { session, seq, turn_id: turnUpTo(reader, tip, seq) },
  };
}

function identityOf(state: SessionState): Partial<SessionState> {
  const { id, family, label, named, handle, key, created_at, forked_from, project } = state;
  return { id, family, label, named, handle, key, created_at, forked_from, project };
}

function turnUpTo(reader: ObjectReader, tip: Tip, seq: number): string | null {
  for (const event of chunksOf(reader, tip).before(seq + 1)) {
    if ("turn_id" in event && isOnLine(tip.state.progress.gaps, event.seq)) return event.turn_id;
  }
  return null;
}
