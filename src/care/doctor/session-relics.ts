/** Gathers all that is left of one session: its commits, its states and the lines of its log. */

import type { LoggedEvent } from "../../sessions/events.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import type { SessionState } from "../../sessions/state.ts";
import type { Commit } from "../../store/objects/commit.ts";
import { parseStored } from "../../store/objects/json.ts";
import type { Oid } from "../../store/objects/object.ts";
import { findPath, readTree } from "../../store/objects/tree.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { latestState, readableLine, stateAt, type Strays } from "./strays.ts";
import { commitIn } from "./wholeness.ts";

/** A commit that the session had. Without `commit` it is known only from its state or its turn. */
export interface Step {
  seq: number;
  oid?: Oid;
  commit?: Commit;
  state: SessionState | undefined;
}

export interface Relics {
  /** Oldest first. */
  steps: Step[];
  lines: Map<number, Buffer>;
}

export function gatherRelics(remains: Remains, strays: Strays, id: string, head: Oid): Relics {
  const steps = commitsOf(remains, strays, id, head);
  const lines = new Map<number, Buffer>();
  const chunks = new Map<string, Buffer>();
  const seen = new Set<Oid>();
  const visit = (tree: Oid | undefined, path: string) => {
    if (!tree || seen.has(tree)) return;
    seen.add(tree);
    for (const { name, oid } of unlessDamaged(() => readTree(remains, tree)) ?? []) {
      if (!name.endsWith(".jsonl")) visit(oid, `${path}/${name}`);
      else if (chunks.has(`${path}/${name}`)) continue;
      else if (remains.typeOf(oid)) chunks.set(`${path}/${name}`, remains.read(oid).data);
      else if (remains.journal?.fragments.has(oid))
        chunks.set(oid, remains.journal.fragments.get(oid) ?? Buffer.alloc(0));
    }
  };
  // The newest version of a chunk holds all the others.
  for (const { commit } of steps.toReversed())
    visit(
      unlessDamaged(() => findPath(remains, commit?.tree, "log")),
      "",
    );
  for (const chunk of chunks.values())
    for (const [{ seq }, line] of linesOf(chunk)) lines.set(seq, line);

  takePendingLines(remains, strays, steps, lines);

  const states = strays.blobs.states.filter((state) => state.id === id);
  const endOf = ({ progress }: SessionState) => progress.next_seq - 1;
  for (const step of steps) step.state ??= states.find((state) => endOf(state) === step.seq);
  const last = commitIn(remains, head) ? (steps.at(-1)?.seq ?? 0) : Infinity;
  takeStrayChunks(
    remains,
    strays,
    lines,
    [...states, ...steps.flatMap(({ state }) => state ?? [])],
    last,
  );

  // Where commits are missing, each state and each settlement was the end of one.
  const ends = new Set(states.map(endOf));
  for (const [seq, line] of lines)
    if (line.includes('"type":"turn_settled"') && eventOf(line)?.type === "turn_settled")
      ends.add(seq);
  const all: Step[] = [];
  const fill = (before: number) => {
    const after = all.at(-1)?.seq ?? -1;
    for (const seq of [...ends].filter((end) => end > after && end < before).sort((a, b) => a - b))
      all.push({ seq, state: states.find((state) => endOf(state) === seq) });
  };
  for (const step of steps) {
    if (step.commit?.parents[0] !== all.at(-1)?.oid) fill(step.seq);
    all.push(step);
  }
  if (last === Infinity) fill(Infinity);
  return { steps: all, lines };
}

/** Below a missing commit the line goes on at the furthest other commit of the session, or of its origin. */
function commitsOf(remains: Remains, strays: Strays, id: string, head: Oid): Step[] {
  const steps: Step[] = [];
  const taken = new Set<Oid>();
  for (let next: Oid | undefined = head; next;) {
    for (const [oid, commit] of readableLine(remains, next)) {
      taken.add(oid);
      if ("Seq" in commit.trailers)
        steps.push({ seq: Number(commit.trailers.Seq), oid, commit, state: stateAt(remains, oid) });
    }
    const oldest = steps.at(-1);
    if (oldest?.commit?.parents.length === 0) break;
    const own =
      steps.findLast(({ state }) => state)?.state ??
      strays.blobs.states.find((state) => state.id === id);
    const origin = own?.forked_from;
    const limits = new Map([[own?.id ?? id, oldest?.seq ?? Infinity]]);
    if (origin) limits.set(origin.session, Math.min(origin.seq, oldest?.seq ?? Infinity));
    const heads = [...remains.refs].flatMap(([name, oid]) =>
      name.startsWith(SESSION_REFS) ? [oid] : [],
    );
    let best = -1;
    next = undefined;
    for (const start of [...strays.tips.map((tip) => pendingChain(remains, tip).base), ...heads]) {
      const state =
        "Seq" in (commitIn(remains, start)?.trailers ?? {})
          ? latestState(remains, start)
          : undefined;
      if (!state || !(limits.has(state.id) || limits.has(state.forked_from?.session ?? "")))
        continue;
      for (const [oid, { trailers }] of readableLine(remains, start)) {
        const seq = Number(trailers.Seq);
        if (taken.has(oid) || seq <= best) break;
        if (seq <= (limits.get(latestState(remains, oid)?.id ?? "") ?? -1))
          [best, next] = [seq, oid];
      }
    }
  }
  return steps.reverse();
}

/** A turn's events were in its pending commits first, and those may still be there. */
function takePendingLines(
  remains: Remains,
  strays: Strays,
  steps: Step[],
  lines: Map<number, Buffer>,
): void {
  const commits = new Set(steps.map(({ oid }) => oid));
  for (const tip of strays.tips) {
    const { base, lines: found } = pendingChain(remains, tip);
    if (!base || !commits.has(base)) continue;
    for (const [seq, line] of found) if (!lines.has(seq)) lines.set(seq, line);
  }
}

/** The lines of the pending commits from `head` down, and the commit below them if it can be read. */
export function pendingChain(
  remains: Remains,
  head: Oid | undefined,
): { base?: Oid; lines: Map<number, Buffer> } {
  const lines = new Map<number, Buffer>();
  for (const [oid, { trailers, attachment = [] }] of readableLine(remains, head)) {
    if (!("Pending" in trailers)) return { base: oid, lines };
    for (const part of attachment)
      for (const [{ seq }, line] of linesOf(part)) lines.set(seq, line);
  }
  return { lines };
}

/** A chunk behind a lost tree is known by the event that one of the session's states ends on. */
function takeStrayChunks(
  remains: Remains,
  strays: Strays,
  lines: Map<number, Buffer>,
  states: SessionState[],
  last: number,
): void {
  const ends = new Set(
    states.map(({ progress }) => `${progress.next_seq - 1} ${progress.updated_at}`),
  );
  for (const oid of strays.blobs.chunks) {
    const found = [...linesOf(remains.read(oid).data)];
    const final = found.at(-1)?.[0];
    const agrees = found.every(([{ seq }, line]) => lines.get(seq)?.equals(line) ?? true);
    if (!final || final.seq > last || !agrees || !ends.has(`${final.seq} ${final.at}`)) continue;
    for (const [{ seq }, line] of found) lines.set(seq, line);
  }
}

export function eventOf(line: Buffer): LoggedEvent | undefined {
  const event = unlessDamaged(() => parseStored(line)) as Partial<LoggedEvent> | null | undefined;
  return Number.isInteger(event?.seq) && event?.type ? (event as LoggedEvent) : undefined;
}

function* linesOf(chunk: Buffer): Generator<[LoggedEvent, Buffer]> {
  for (let start = 0; start < chunk.length;) {
    const line = chunk.subarray(start, (start = chunk.indexOf(0x0a, start) + 1 || chunk.length));
    const event = line.length > 1 && eventOf(line);
    if (event) yield [event, line];
  }
}
