/** Takes in another machine's sessions and threads. docs/merging.md gives the rules. */

import { basename } from "node:path/posix";
import { hasCode } from "../../../base/errors.ts";
import { compareText } from "../../../base/text.ts";
import type { Holdings } from "../../../purge/holdings.ts";
import { skipHandles } from "../../../sessions/counter.ts";
import { isSessionId, PENDING_REFS, SESSION_REFS, THREAD_REFS } from "../../../sessions/names.ts";
import { drivenSessions, Ownership } from "../../../sessions/ownership.ts";
import type { RefReader } from "../../../store/draft.ts";
import type { Oid } from "../../../store/objects/object.ts";
import type { Store } from "../../../store/store.ts";
import { recoverRestore } from "../../../workspace/intent.ts";
import { Arrival, type Refusal } from "./arrival.ts";
import { keepsLog, moveBelongings, movesOf } from "./belongings.ts";
import { handleFor, numberIn, type Reassignment } from "./handles.ts";
import { settleForsaken, settlePending } from "./pending-turns.ts";
import { keepFromDreams } from "./teammates.ts";
import type { Plan } from "./plan.ts";
import { threadIdAt } from "./thread-lines.ts";

export interface SessionsReport {
  /** The refs that are new here, and those that moved. */
  added: string[];
  updated: string[];
  /** `ours` says that the line which this machine had under `session` is now the fork. */
  forks: { session: string; fork: string; handle: string; ours: boolean }[];
  /** By the framework's ids. */
  threads: { thread: string; fork: string; ours: boolean }[];
  handles: Reassignment[];
  /** Their refs that a driver or a writer here was in the way of. The next sync takes them. */
  deferred: string[];
  /** Their refs that are unsound, or beyond the scope. Like deferred ones, they must not be pushed. */
  refused: Refusal[];
}

const THREAD_REF = new RegExp(`^${THREAD_REFS}[a-z-]+/[0-9a-f]{32}/[0-9a-f]{32}$`);
/** A ref that a writer has moved under this many plans is left for the next sync. */
const MOST_RACES = 3;

/** The objects of `theirs` must be in the store. All refs move in one transaction. */
export async function takeInSessions(
  holdings: Pick<Holdings, "store" | "catalog">,
  { projects }: { projects: readonly string[] | null },
  theirs: ReadonlyMap<string, Oid>,
): Promise<SessionsReport> {
  const { store } = holdings;
  await settleForsaken(store);
  const races = new Map<string, number>();
  for (;;) {
    const driven = (await drivenSessions(store)).map((id) => SESSION_REFS + id);
    const restless = [...races].flatMap(([ref, count]) => (count >= MOST_RACES ? ref : []));
    const before = refsNow(store);
    const arrival = new Arrival(before, new Set([...driven, ...restless]), projects);
    for (const [ref, tip] of differing(before, theirs, projects === null)) arrival.take(ref, tip);
    if (arrival.plan.lines.size === 0) return reportOf(arrival, []);

    const handles = await settleHandles(holdings, arrival);
    const obstacles = await carryOut(store, arrival.plan, projects !== null);
    if (obstacles.length === 0) return reportOf(arrival, handles);
    for (const ref of obstacles) races.set(ref, (races.get(ref) ?? 0) + 1);
  }
}

/** The branches as they are now. What is local to a session is read in the transaction. */
function refsNow(store: Store): RefReader {
  const snapshot = store.snapshot();
  const heads = snapshot.list("refs/heads/");
  const ref = (name: string) =>
    name.startsWith("refs/heads/") ? heads.get(name) : store.ref(name);
  return { read: (oid) => store.read(oid), ref };
}

/** New branches come first. A thread is of no project, so a shared remote has none to give. */
function differing(ours: RefReader, theirs: ReadonlyMap<string, Oid>, withThreads: boolean) {
  const isTaken = (ref: string) =>
    ref.startsWith(SESSION_REFS)
      ? isSessionId(ref.slice(SESSION_REFS.length))
      : withThreads && THREAD_REF.test(ref);
  const isHeld = (ref: string) => Number(ours.ref(ref) !== undefined);
  return [...theirs]
    .filter(([ref, tip]) => ours.ref(ref) !== tip && isTaken(ref))
    .sort(([a], [b]) => isHeld(a) - isHeld(b) || compareText(a, b));
}

async function settleHandles(
  { store, catalog }: Pick<Holdings, "store" | "catalog">,
  arrival: Arrival,
): Promise<Reassignment[]> {
  const arrived = [...arrival.newHandles().values()];
  if (arrived.length === 0) return [];
  // The counter goes first, so that no session which starts after the list is made can collide.
  const highest = arrived.reduce((most, handle) => Math.max(most, numberIn(handle)), 0);
  await store.transact((draft) => skipHandles(draft, store.now(), highest));
  const listings = await catalog.recent(undefined, () => true, Infinity);
  return arrival.settleHandles(
    new Map(listings.map(({ summary }) => [summary.id, summary.handle])),
  );
}

/** Gives the refs that were in the way, in which case no branch has been merged. */
async function carryOut(store: Store, plan: Plan, isShared: boolean): Promise<string[]> {
  // A rewind that was killed names its session, whose checkpoints may be about to move.
  await recoverRestore(store);
  const moves = movesOf(plan);
  const outrun: string[] = [];
  const obstacles = await new Ownership(store).whileFrozen((isDriven) =>
    store.transact((draft) => {
      const driven = moves.filter(({ from }) => isDriven(from));
      const taken = new Set<string>();
      for (const move of moves.filter(({ from }) => draft.ref(PENDING_REFS + from))) {
        if (!keepsLog(plan.draft, move) || taken.has(move.to)) outrun.push(move.from);
        taken.add(move.to);
      }
      const obstacles = [
        ...[...plan.lines.keys()].filter((ref) => draft.ref(ref) !== plan.draft.ref(ref)),
        ...[...driven.map(({ from }) => from), ...outrun].map((id) => SESSION_REFS + id),
      ];
      if (obstacles.length > 0) return [...new Set(obstacles)];

      draft.absorb(plan.draft);
      for (const [ref, { tip }] of plan.lines)
        draft.update(ref, { from: plan.draft.ref(ref), to: tip });
      moveBelongings(draft, moves);
      if (isShared) keepFromDreams(draft, plan, store.now());
      return [];
    }),
  );
  // Once it has settled, such a turn is part of our line, and the next plan finds it a place.
  for (const id of outrun) {
    await settlePending(store, id).catch((error: unknown) => {
      if (!hasCode(error, "DAMAGED")) throw error;
    });
  }
  return obstacles;
}

function reportOf(arrival: Arrival, handles: Reassignment[]): SessionsReport {
  const { plan, deferred, refused } = arrival;
  const report: SessionsReport = {
    ...{ added: [], updated: [], forks: [], threads: [] },
    ...{ handles: [...handles], deferred, refused },
  };
  for (const [ref, { tip, owners }] of plan.lines) {
    const before = plan.draft.ref(ref);
    if (before !== tip) report[before ? "updated" : "added"].push(ref);
    const former = owners.find((owner) => owner !== ref);
    const [origin, ours] = [former ?? plan.started.get(ref), former !== undefined];
    if (ref.startsWith(SESSION_REFS)) {
      const { id: fork, handle, family, forked_from, imported_from } = arrival.stateAt(tip);
      // The other machine may have met the collision, and renamed a session that is known here.
      const from = before && arrival.stateAt(before).handle;
      if (from && handle === handleFor(from, fork) && !handles.some((one) => one.session === fork))
        report.handles.push({ session: fork, from, to: handle });
      // A fork that the other machine made of its own line is news here too.
      const isTheirs = !before && family !== undefined && imported_from === undefined;
      const parent = isTheirs ? forked_from?.session : undefined;
      const known = parent && plan.draft.ref(SESSION_REFS + parent) ? parent : undefined;
      const session = origin ? basename(origin) : known;
      if (session) report.forks.push({ session, fork, handle, ours });
    } else if (origin) {
      const thread = threadIdAt(plan.draft, plan.lineOf(origin)?.tip ?? tip);
      report.threads.push({ thread, fork: threadIdAt(plan.draft, tip), ours });
    }
  }
  return report;
}
