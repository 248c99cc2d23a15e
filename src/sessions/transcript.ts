import { firstPage, type Page, type PageOptions } from "../base/page.ts";
import type { RefReader } from "../store/draft.ts";
import { damaged, type ObjectReader, type Oid } from "../store/objects/object.ts";
import { buildContext } from "./context.ts";
import { readCounter } from "./counter.ts";
import {
  INTERRUPTION_MARKER,
  promptOf,
  promptTextOf,
  type Block,
  type ContextMessage,
  type LoggedEvent,
  type SessionEvent,
  type Settlement,
} from "./events.ts";
import { isOnLine, stretchesFrom } from "./line.ts";
import { chunksOf, likelyStartOf, nodesOf, readTip, turnNodesOf, type Tip } from "./log/branch.ts";
import { withPayloads } from "./log/entries.ts";
import { outlineOf } from "./log/outline.ts";
import { readPending, type PendingTurn } from "./log/pending.ts";
import { applyEvents, withProgress, type SessionState } from "./state.ts";

/** One line of a session's log of turns. */
export interface TurnSummary {
  node_id: string;
  turn_id: string;
  /** The seq of the turn's settlement, its last event. */
  seq: number;
  settlement: Settlement;
  prompt: string;
  at: string;
  /** The id of the job that submitted it, if one did. */
  scheduled?: string;
  /** Present if a rewind has left the turn out of the conversation. It can still be forked. */
  rewound?: true;
  /** Present if a goal started the turn. `prompt` then only says so. */
  continued?: true;
}

/** A turn that has ended, with all that it recorded. */
export interface SettledTurn {
  open: false;
  turn_id: string;
  node_id: string;
  settlement: Settlement;
  /** Whether a model or tool may have acted on the turn. */
  dispatched: boolean;
  prompt: Block[];
  events: SessionEvent[];
}

interface EventOptions {
  after?: number;
  /** @internal `false` keeps a long read to one thread, which is slower and saves 20 to 45 MB. */
  readAhead?: boolean;
}

/** A session as it was at one moment. Reading needs no ownership, and later writes do not show. */
export class Transcript {
  /** The session's state, with any turn in progress counted in. */
  readonly state: SessionState;
  /** @internal */
  readonly tip: Tip;
  /** @internal */
  readonly pending: PendingTurn | undefined;
  readonly #reader: ObjectReader;

  /** @internal */
  constructor(reader: RefReader, head: Oid, pending: Oid | undefined) {
    this.#reader = reader;
    this.pending = pending ? readPending(reader, pending) : undefined;
    const tip = readTip(reader, head);
    const { settings, home } = tip.state;
    if (settings.permission_mode !== null && home !== readCounter(reader)?.home) {
      settings.permission_mode = null;
    }
    this.tip = tip;
    this.state = this.pending ? withPending(tip.state, this.pending) : tip.state;
  }

  /** The commit of the latest settled turn that has not been rewound. */
  get headNode(): string | null {
    for (const { oid, seq } of turnNodesOf(this.#reader, this.tip.commit))
      if (!this.isRewound(seq)) return oid;
    return null;
  }

  /** Whether a rewind has left the event at `seq` out of the conversation. */
  isRewound(seq: number): boolean {
    return !isOnLine(this.state.progress.gaps, seq);
  }

  /** The events after seq `after`, rewound ones too, oldest first, read as they are asked for. */
  *events(options: EventOptions = {}): Generator<SessionEvent> {
    const { after = 0, readAhead = true } = options;
    const nodes = new Map<number, Oid>();
    for (const { seq, oid, isTurn } of nodesOf(this.#reader, this.tip.commit)) {
      if (seq <= after) break;
      if (isTurn) nodes.set(seq, oid);
    }
    for (const event of this.logged(after + 1, readAhead))
      yield event.type === "turn_settled" ? withNode(event, nodes.get(event.seq)) : event;
  }

  /** What a model would be shown now. It reads only the live context, however long the log is. */
  context(): ContextMessage[] {
    return buildContext(this.live());
  }

  /** @internal The events that the context is made from. */
  *live(): Generator<LoggedEvent> {
    const { gaps, context_from } = this.state.progress;
    for (const [start, end] of stretchesFrom(gaps, context_from)) {
      for (const event of this.logged(start)) {
        if (event.seq >= end) break;
        yield event;
      }
    }
  }

  /** The settled turns, newest first, with `rewound` ones if asked. A retried turn is listed once. */
  turns(options: PageOptions & { rewound?: boolean | undefined } = {}): Page<TurnSummary> {
    return firstPage(this.listed(this.attempts(), options.rewound ?? false), options);
  }

  /** The latest attempt at the settled turn `turnId`. */
  turn(turnId: string): SettledTurn | undefined {
    const start = likelyStartOf(this.#reader, this.tip, turnId);
    if (start === undefined) return undefined;
    const events: SessionEvent[] = [];
    for (const event of this.events({ after: start - 1 })) {
      if (events.length === 0 && !("turn_id" in event && event.turn_id === turnId)) break;
      events.push(event);
      if (event.type === "turn_settled") return settledTurn(events);
    }
    return undefined;
  }

  /** @internal The events from `seq` on, as they are stored. */
  *logged(seq: number, readAhead = true): Generator<LoggedEvent> {
    const reader = readAhead ? this.#reader : { read: (oid: Oid) => this.#reader.read(oid) };
    for (const event of chunksOf(reader, this.tip).from(seq)) {
      yield withPayloads(this.#reader, event);
    }
    for (const event of this.pending?.events ?? []) if (event.seq >= seq) yield event;
  }

  /** @internal Every event as it is stored, from the last to the first. */
  *backwards(): Generator<LoggedEvent> {
    yield* this.pending?.events.toReversed() ?? [];
    for (const event of chunksOf(this.#reader, this.tip).newestFirst())
      yield withPayloads(this.#reader, event);
  }

  /** @internal Of `attempts`, those that {@link turns} lists. */
  *listed(attempts: Iterable<TurnSummary>, withRewound: boolean): Generator<TurnSummary> {
    const seen = new Set<string>();
    for (const turn of attempts) {
      const rewound = this.isRewound(turn.seq);
      if (seen.has(turn.turn_id) || (rewound && !withRewound)) continue;
      seen.add(turn.turn_id);
      yield rewound ? { ...turn, rewound } : turn;
    }
  }

  /** @internal Every attempt at a turn, newest first. A fork has the same as its origin. */
  *attempts(): Generator<TurnSummary> {
    const nodes = turnNodesOf(this.#reader, this.tip.commit);
    let turn: TurnSummary | undefined;
    for (const event of outlineOf(this.#reader, chunksOf(this.#reader, this.tip))) {
      if (event.type === "turn_settled") {
        if (turn) yield turn;
        const node = nodes.next();
        if (node.done) throw damaged(`the turn at seq ${event.seq} has no commit`);
        const { turn_id, seq, settlement, at } = event;
        turn = { node_id: node.value.oid, turn_id, seq, settlement, prompt: "", at };
      } else if (turn && promptOf(event)) {
        turn.prompt = promptTextOf(withPayloads(this.#reader, event));
        if (event.type === "turn_continued") turn.continued = true;
        if ("scheduled" in event) turn.scheduled = event.scheduled;
      }
    }
    if (turn) yield turn;
  }
}

export function withNode(event: LoggedEvent, node: Oid | undefined): SessionEvent {
  if (event.type !== "turn_settled") return event;
  if (!node) throw damaged(`the turn at seq ${event.seq} has no commit`);
  const marker = event.settlement === "interrupted" ? { marker: INTERRUPTION_MARKER } : {};
  return { ...event, node_id: node, ...marker };
}

/** `events` run from a turn's prompt to its settlement. */
export function settledTurn(events: SessionEvent[]): SettledTurn {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || last?.type !== "turn_settled")
    throw new RangeError("These events are no whole turn");
  const { turn_id, node_id, settlement, dispatched } = last;
  const prompt = promptOf(first) ?? [];
  return { open: false, turn_id, node_id, settlement, dispatched, prompt, events };
}

function withPending(state: SessionState, { events, facts }: PendingTurn): SessionState {
  return withProgress(applyEvents(state, events), { order: facts.order, driven: facts.driven });
}
