/** A session's family: all that forks and rewinds have made of one conversation. */

import { paced } from "../base/pace.ts";
import type { Store } from "../store/store.ts";
import { warnOfDamage } from "../store/pass-over.ts";
import { isOnLine } from "./line.ts";
import { readNode, readTip } from "./log/branch.ts";
import { readTranscript } from "./lookup.ts";
import type { SessionSummary } from "./summary.ts";
import type { Transcript, TurnSummary } from "./transcript.ts";

export interface GraphTurn extends Omit<TurnSummary, "rewound"> {
  /** The `node_id` of the turn that it followed in the conversation. */
  parent: string | null;
  /** The session that it was held in. */
  session: string;
  /** Whether every session of the family has left it behind. */
  rewound: boolean;
}

export interface SessionGraph {
  /** The one that was asked about. */
  session: string;
  /** Removed ones too. Each comes after its origin, and stands at its `head_node_id`. */
  sessions: SessionSummary[];
  /** Each comes after its parent. */
  turns: GraphTurn[];
}

/** The sessions of `all` that share an origin with `member`, each after its own. */
export function familyOf(member: SessionSummary, all: SessionSummary[]): SessionSummary[] {
  const byId = new Map(all.map((session) => [session.id, session]));
  const forks = new Map<string | undefined, SessionSummary[]>();
  for (const session of all.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
    const origin = session.forked_from?.session;
    if (origin) forks.set(origin, [...(forks.get(origin) ?? []), session]);
  }
  // A set visits what is added while it is walked, and nothing twice.
  const ancestors = new Set([byId.get(member.id) ?? member]);
  for (const { forked_from } of ancestors) {
    const origin = forked_from && byId.get(forked_from.session);
    if (origin) ancestors.add(origin);
  }
  const family = new Set([...ancestors].slice(-1));
  for (const { id } of family) for (const fork of forks.get(id) ?? []) family.add(fork);
  return [...family];
}

/** It reads all of the family's history, so it lets other work in as it goes. */
export async function turnsOfFamily(store: Store, family: SessionSummary[]): Promise<GraphTurn[]> {
  const turns = new Map<string, GraphTurn>();
  const histories: TurnSummary[][] = [];
  /** Yields wherever it may be paused. */
  function* addTurnsOf(id: string) {
    const transcript = readTranscript(store, id);
    const attempts: TurnSummary[] = [];
    for (const attempt of attemptsOf(transcript, histories, turns)) {
      attempts.push(attempt);
      yield;
    }
    histories.push(attempts);
    const own = [...transcript.listed(attempts, true)].reverse();
    for (const [position, { rewound = false, ...turn }] of own.entries()) {
      const known = turns.get(turn.node_id);
      if (known) {
        known.rewound &&= rewound;
        continue;
      }
      // Only a commit between two turns can be a rewind, so most turns need no state read.
      const gaps = followsTurn(store, turn.node_id)
        ? []
        : readTip(store, turn.node_id).state.progress.gaps;
      let before = position - 1;
      while (before >= 0 && !isOnLine(gaps, own[before]?.seq ?? 0)) before--;
      const parent = own[before]?.node_id ?? null;
      turns.set(turn.node_id, { ...turn, parent, session: id, rewound });
      yield;
    }
  }
  for (const { id } of family)
    await paced(addTurnsOf(id), undefined).catch(warnOfDamage(store.warn, `Session ${id}`));
  return [...turns.values()];
}

/** Reads the log only back to a `known` turn, and takes the rest from a history that has that one. */
function* attemptsOf(
  transcript: Transcript,
  histories: TurnSummary[][],
  known: Map<string, unknown>,
): Generator<TurnSummary> {
  for (const attempt of transcript.attempts()) {
    for (const history of known.has(attempt.node_id) ? histories : []) {
      const shared = history.findIndex(({ node_id }) => node_id === attempt.node_id);
      if (shared >= 0) return yield* history.slice(shared);
    }
    yield attempt;
  }
}

function followsTurn(store: Store, commit: string): boolean {
  const { parent } = readNode(store, commit);
  return parent !== undefined && readNode(store, parent).isTurn;
}
