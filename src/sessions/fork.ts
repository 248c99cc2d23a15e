import { ReverieError } from "../base/errors.ts";
import { ulid } from "../base/ids.ts";
import { onlyCommit } from "../base/selection.ts";
import { quote } from "../base/text.ts";
import type { ObjectReader } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { inheritCheckpoints } from "../workspace/checkpoints.ts";
import { readCard } from "./cards.ts";
import { tick } from "./counter.ts";
import type { LoggedEvent } from "./events.ts";
import { isOnLine } from "./line.ts";
import {
  chunksOf,
  commitEntries,
  nodesOf,
  readTip,
  turnNodesOf,
  type Node,
  type Tip,
} from "./log/branch.ts";
import { toEntry } from "./log/entries.ts";
import { awaitsSource } from "./log/pending.ts";
import { makeHandle, SESSION_REFS } from "./names.ts";
import { forkLabel, withProgress, type SessionState } from "./state.ts";
import type { Transcript } from "./transcript.ts";
import { parseLabel } from "./validation.ts";

/**
 * With neither `node` nor `seq`, a fork takes all that has settled or been imported. Wherever it starts, it has the
 * settings and the folder that its source has now.
 */
export interface ForkOptions {
  /** A settled turn's `node_id`, or a unique prefix of it. */
  node?: string | undefined;
  /** The last event to take. A turn that this cuts short settles as interrupted in the fork. */
  seq?: number | undefined;
  label?: string | undefined;
}

/** A commit to build on, and the events to add to it where a fork cuts into the next commit. */
interface ForkPoint {
  base: Tip;
  cut: LoggedEvent[];
}

/** Starts a branch on one of `source`'s commits, and returns the new session's id. */
export async function writeFork(store: Store, source: Transcript, options: ForkOptions) {
  const named = options.label !== undefined;
  const sourceLabel = readCard(store, source.state).label?.text ?? source.state.label;
  const topic =
    options.label === undefined ? sourceLabel : parseLabel(store.redactor.data(options.label));
  const label = named ? topic : forkLabel(topic);

  const { base, cut } = forkPoint(store, source, options);
  const seq = cut.at(-1)?.seq ?? base.state.progress.next_seq - 1;
  const now = store.now();
  const at = new Date(now).toISOString();
  const cutTurn = cut.find((event) => "turn_id" in event)?.turn_id;
  if (cutTurn !== undefined) {
    const ending = { turn_id: cutTurn, settlement: "interrupted", dispatched: true } as const;
    cut.push({ type: "turn_settled", ...ending, seq: seq + 1, at });
  }
  const forked_from = {
    session: source.state.id,
    turn_id: cutTurn ?? lastTurnId(store, base),
    seq,
  };

  const id = `ses_${ulid(now)}`;
  await store.transact((draft) => {
    const { order, handles, home } = tick(draft, now, 1);
    const identity = { id, handle: makeHandle(topic, handles), label, named, forked_from, home };
    const revise = ({ progress, floor, goal }: SessionState) =>
      withProgress(
        {
          ...source.tip.state,
          ...identity,
          created_at: at,
          parent: null,
          key: null,
          family: undefined,
          parted: undefined,
          progress,
          floor,
          goal,
        },
        { order, updated_at: at, driven: false },
      );
    const entries = cut.map((event) => toEntry(draft, event));
    const subject = `Fork ${source.state.handle} at seq ${seq}`;
    const { commit } = commitEntries(draft, base, entries, { subject, revise });
    draft.update(SESSION_REFS + id, { from: undefined, to: commit });
    inheritCheckpoints(draft, source.state.id, id, seq);
  });
  return id;
}

function forkPoint(
  reader: ObjectReader,
  source: Transcript,
  { node, seq }: ForkOptions,
): ForkPoint {
  const named = node === undefined ? undefined : findTurn(reader, source, node);
  const waiting = awaitsSource(source.pending) && !named ? (source.pending?.events ?? []) : [];
  const taken = waiting.filter((event) => event.seq <= (seq ?? Infinity));
  if (taken.length > 0 && (seq === undefined || taken.at(-1)?.seq === seq))
    return { base: source.tip, cut: taken };
  if (seq === undefined) return { base: named ? readTip(reader, named.oid) : source.tip, cut: [] };

  const holder = nodeHolding(reader, source, seq);
  if (named && named.oid !== holder.oid) {
    throw new ReverieError("INVALID_INPUT", `Seq ${seq} is not in turn ${quote(node ?? "")}.`, {
      hint: "Give either a turn or a seq.",
    });
  }
  // A turn that lacks only its settlement is whole.
  const isWhole = seq >= holder.seq - (holder.isTurn ? 1 : 0);
  if (isWhole || !holder.parent) return { base: readTip(reader, holder.oid), cut: [] };

  const base = readTip(reader, holder.parent);
  const cut: LoggedEvent[] = [];
  for (const event of source.logged(base.state.progress.next_seq)) {
    if (event.seq > seq) break;
    cut.push(event);
  }
  return { base, cut };
}

/** Any settled turn, even one that was rewound. */
export function findTurn(reader: ObjectReader, source: Transcript, prefix: string): Node {
  const turns = prefix === "" ? [] : turnNodesOf(reader, source.tip.commit);
  const match = onlyCommit(prefix, turns, "turn", ({ oid }) => oid);
  if (match) return match;
  throw new ReverieError("NOT_FOUND", `The session has no settled turn ${quote(prefix)}.`, {
    hint: `\`reverie sessions log ${source.state.handle}\` lists its turns.`,
  });
}

/** The commit that added `seq` to the log. */
function nodeHolding(reader: ObjectReader, source: Transcript, seq: number): Node {
  let holder: Node | undefined;
  for (const node of Number.isInteger(seq) && seq >= 1 ? nodesOf(reader, source.tip.commit) : []) {
    if (node.seq < seq) break;
    holder = node;
  }
  if (holder) return holder;

  const hint = `Its settled events have seqs up to ${source.tip.state.progress.next_seq - 1}.`;
  throw source.pending?.events.some((event) => event.seq === seq)
    ? new ReverieError("TURN_PENDING", `Seq ${seq} is in a turn that has not settled.`, { hint })
    : new ReverieError("NOT_FOUND", `The session has no event with seq ${seq}.`, { hint });
}

function lastTurnId(reader: ObjectReader, tip: Tip): string | null {
  for (const event of chunksOf(reader, tip).newestFirst()) {
    if (event.type === "turn_settled" && isOnLine(tip.state.progress.gaps, event.seq))
      return event.turn_id;
  }
  return null;
}
