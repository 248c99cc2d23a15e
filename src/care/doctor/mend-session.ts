/**
 * Mends a session by writing its commits again from what is left. Writing is deterministic, so
 * wherever nothing is lost for good, the very same objects come out.
 */

import { idFrom } from "../../projects/registry.ts";
import { commitEntries, type Tip } from "../../sessions/log/branch.ts";
import type { Entry } from "../../sessions/log/entries.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import { NO_SETTINGS, noProgress, withProgress, type SessionState } from "../../sessions/state.ts";
import { jsonLine } from "../../store/objects/json.ts";
import { hashObject, type Oid } from "../../store/objects/object.ts";
import { findPath } from "../../store/objects/tree.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { entriesOf, marker, settlement } from "./markers.ts";
import { nonsenseIn } from "./sense.ts";
import { eventOf, gatherRelics, pendingChain, type Step } from "./session-relics.ts";
import { stateAt, type Strays } from "./strays.ts";
import { commitIn, type Wholeness } from "./wholeness.ts";

export interface Bench {
  remains: Remains;
  wholeness: Wholeness;
  strays: Strays;
  home: string;
}

/** A commit's order is its time, or a little more if others came in the same millisecond. */
const ORDERS_TRIED = 500;

/** The session's new head, if anything is left of it. */
export function mendSession(
  bench: Bench,
  id: string,
  head: Oid,
  losses: string[],
): Oid | undefined {
  const { remains, wholeness, strays } = bench;
  const { steps, lines } = gatherRelics(remains, strays, id, head);
  const states = steps.flatMap(({ state }) => state ?? []);
  if (states.length === 0 && lines.size === 0) return undefined;
  // With all objects there, the fault is in what they say, and no commit can be taken on trust.
  const trusts = !wholeness.of(head);
  const identity =
    states.find((state) => state.id === id) ?? standIn(bench, id, states.at(-1), steps[0], losses);
  const start = states[0] ?? identity;
  let tip: Tip = {
    commit: undefined,
    tree: undefined,
    state: { ...start, progress: noProgress(start.created_at, 0) },
  };

  for (const step of steps) {
    const { oid, commit } = step;
    const kept = (): Tip | undefined => {
      const state =
        trusts &&
        commit &&
        commit.parents[0] === tip.commit &&
        wholeness.of(commit.tree) &&
        stateAt(remains, oid);
      return state ? { commit: oid, tree: commit.tree, state } : undefined;
    };
    const next = kept();
    if (next) {
      tip = next;
      continue;
    }
    const line = lines.get(step.seq);
    const at =
      step.state?.progress.updated_at ??
      (commit ? new Date(commit.time).toISOString() : tip.state.progress.updated_at);
    const isTurn = commit
      ? "Settlement" in commit.trailers
      : line
        ? eventOf(line)?.type === "turn_settled"
        : (step.state?.progress.turns ?? 0) > tip.state.progress.turns;
    const entries = entriesOf(
      remains,
      lines,
      { first: tip.state.progress.next_seq, last: step.seq, isTurn, at },
      losses,
    );
    const isOwn =
      !identity.forked_from || step.seq > identity.forked_from.seq || step === steps.at(-1);
    const revise = (state: SessionState) =>
      step.state && (step.state.id === id || step !== steps.at(-1))
        ? withProgress(step.state, { chunks: state.progress.chunks, next_seq: step.seq + 1 })
        : guessState(
            remains,
            step,
            withProgress(
              isOwn && state.id !== id ? { ...identity, progress: state.progress } : state,
              { next_seq: step.seq + 1 },
            ),
          );
    const made = commitEntries(remains, tip, entries, { subject: commit?.subject, revise });
    wholeness.reconsider();
    tip = kept() ?? made;
  }
  if (tip.commit === head || commitIn(remains, head)) return tip.commit;
  losses.push(`anything after seq ${tip.state.progress.next_seq - 1}`);
  const { next_seq, updated_at } = tip.state.progress;
  return append(remains, tip, [
    marker(remains, next_seq, updated_at, "Anything that came next was"),
  ]);
}

/** Settles a turn in progress that cannot go on, with what is left of it. */
export function mendPending(remains: Remains, id: string, losses: string[]): void {
  const [name, head] = [PENDING_REFS + id, remains.ref(SESSION_REFS + id)];
  const { lines } = pendingChain(remains, remains.ref(name));
  remains.refs.delete(name);
  const state = stateAt(remains, head);
  if (!state || !head || nonsenseIn(remains, SESSION_REFS + id, head)) return;
  const { next_seq: first, updated_at: at } = state.progress;
  const last = [...lines.keys()].reduce((a, b) => Math.max(a, b), 0);
  // It has settled already, and only the deletion of its ref was lost.
  if (lines.size > 0 && last < first) return;
  const entries = entriesOf(remains, lines, { first, last, isTurn: false, at }, losses);
  if (lines.size === 0) {
    losses.push("a turn in progress");
    entries.push(marker(remains, first, at, "A turn in progress was"));
  } else entries.push(settlement(remains, entries, last + 1, at));
  remains.refs.set(
    SESSION_REFS + id,
    append(remains, { commit: head, tree: commitIn(remains, head)?.tree, state }, entries),
  );
}

function append(remains: Remains, tip: Tip, entries: Entry[]): Oid {
  return commitEntries(remains, tip, entries, { subject: "Mark what damage took" }).commit;
}

/** Events give all of a state but its order and whether it was driven. Its id, if known, tells those. */
function guessState(remains: Remains, { commit }: Step, state: SessionState): SessionState {
  const wanted = unlessDamaged(() => findPath(remains, commit?.tree, "session.json"));
  const time = Date.parse(state.progress.updated_at);
  for (let order = time; wanted && order < time + ORDERS_TRIED; order++) {
    for (const driven of [true, false]) {
      const guess = withProgress(state, { order, driven });
      if (hashObject({ type: "blob", data: Buffer.from(jsonLine(guess)) }) === wanted) return guess;
    }
  }
  return withProgress(state, { order: Math.max(time, state.progress.order + 1) });
}

/** For a session of which no state is left. It joins no project that it may not have been in. */
function standIn(
  { home }: Bench,
  id: string,
  origin: SessionState | undefined,
  first: Step | undefined,
  losses: string[],
): SessionState {
  losses.push(origin ? "its label and handle" : "its label, handle, settings and project");
  const names = {
    id,
    handle: `recovered-${id.slice(-8).toLowerCase()}`,
    label: "Recovered session",
    named: false,
    key: null,
  };
  if (origin) return { ...origin, ...names };
  const at = new Date(first?.commit?.time ?? 0).toISOString();
  const project = idFrom("projects", home);
  return {
    ...names,
    source: "cli",
    mode: "solo",
    project,
    parent: null,
    forked_from: null,
    created_at: at,
    place: { cwd: home, project, checkout: idFrom("checkouts", home), subfolder: "" },
    settings: NO_SETTINGS,
    home: null,
    progress: noProgress(at, 0),
  };
}
