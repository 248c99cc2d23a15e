/** Works out what refs that are garbled, misnamed, set back or gone should be. */

import { unlessDamaged } from "../../store/pass-over.ts";
import { tombstonesAt } from "../../store/tombstones.ts";
import { COUNTER_REF, readCounter, type Counter } from "../../sessions/counter.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import type { SessionState } from "../../sessions/state.ts";
import { META_REF } from "../../store/format.ts";
import { parseStored, writeJson } from "../../store/objects/json.ts";
import { isOid, type Oid } from "../../store/objects/object.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { nearestId, renameMisnamed } from "./ref-names.ts";
import { branchOf, topNames } from "./stray-branch.ts";
import { pendingChain } from "./session-relics.ts";
import { latestState, readableLine, stateAt, Strays } from "./strays.ts";
import { commitIn, Wholeness } from "./wholeness.ts";

/** Puts `remains.refs` right, and says for each ref that was wrong what was the matter. */
export function findLostRefs(remains: Remains, wholeness: Wholeness): Map<string, string> {
  const { refs, refFiles, journal } = remains;
  const wrong = new Map<string, string>();
  for (const [name, text] of [...refs, ...refFiles.garbled]) {
    if (isOid(text) && remains.typeOf(text)) continue;
    const oid = nearestId(remains, text);
    if (oid) refs.set(name, oid);
    if (oid ?? refFiles.garbled.has(name)) wrong.set(name, "its ref is garbled");
  }
  const sessions = renameMisnamed(remains, wrong);
  for (const name of remains.vanished)
    if (!refs.has(name) && !wrong.has(name)) wrong.set(name, "its ref is missing");
  // With none of these, a stray may just be from an import or a sync that has not finished.
  const isSuspect =
    wrong.size > 0 ||
    refFiles.faults.size > 0 ||
    journal?.lostRecords === true ||
    (!refs.has(META_REF) && remains.types.size > 0);

  // `wholeness` has also met what the refs that were just deleted led to.
  const strays = new Strays(remains, wrong.size > 0 ? new Wholeness(remains) : wholeness);
  const home = unlessDamaged(() => readCounter(remains))?.home;
  const { gone, rewritten } = erasures(remains, strays);
  const others: Oid[] = [];
  const adopt = (name: string, tip: Oid) => {
    const current = refs.get(name);
    // A branch only moves forward. One whose commit is lost is mended with its history.
    if (current && ![...readableLine(remains, tip)].some(([oid]) => oid === current)) return;
    if (!wrong.has(name))
      wrong.set(name, current ? "its ref has fallen behind" : "its ref is missing");
    refs.set(name, tip);
  };
  // A settled turn leaves its pending commits behind, on top of what may be a stray too.
  const tips = strays.tips.flatMap((tip) => pendingChain(remains, tip).base ?? []);
  // A purge that was killed leaves both versions of a history. The first that fits is taken.
  const isPurged = (tip: Oid) =>
    rewritten.size > 0 && [...readableLine(remains, tip)].some(([oid]) => rewritten.has(oid));
  const purged = new Set(tips.filter(isPurged));
  // So does an earlier repair, of which only the new one is whole.
  const rank = (tip: Oid) => 2 * Number(purged.has(tip)) + Number(wholeness.of(tip));
  const ranks = new Map(tips.map((tip) => [tip, rank(tip)]));
  tips.sort((a, b) => (ranks.get(b) ?? 0) - (ranks.get(a) ?? 0));
  for (const tip of new Set(tips)) {
    if (!("Seq" in (commitIn(remains, tip)?.trailers ?? {}))) others.push(tip);
  }
  for (const [id, { tip, state }] of latestOfSessions(remains, strays, tips)) {
    const name = SESSION_REFS + id;
    // What is recorded here reaches a pack only by way of a ref, and only a purge takes that away.
    const wasRecordedHere =
      state.home === home && state.imported_from === undefined && wholeness.of(tip);
    if (refs.get(name) === tip || gone.has(id) || !(isSuspect || wasRecordedHere)) continue;
    adopt(name, tip);
    sessions.set(id, state);
  }
  if (!isSuspect) return wrong;

  for (const tip of others) {
    const name = branchOf(
      remains,
      tip,
      sessions,
      [...wrong.keys()].filter((ref) => !refs.has(ref)),
    );
    if (name && refs.get(name) !== tip && (!gone.has(name) || wrong.has(name) || refs.has(name)))
      adopt(name, tip);
  }
  if (sessions.size > 0 && !unlessDamaged(() => readCounter(remains))) {
    if (!wrong.has(COUNTER_REF)) wrong.set(COUNTER_REF, "its ref is missing");
    restoreCounter(remains);
  }
  return wrong;
}

/** The latest counter that is left, raised so that no handle is given out twice. */
export function restoreCounter(remains: Remains): void {
  remains.refs.delete(COUNTER_REF);
  const states = [...remains.refs].flatMap(([name, oid]) =>
    name.startsWith(SESSION_REFS) ? (latestState(remains, oid) ?? []) : [],
  );
  const counters = new Strays(remains, new Wholeness(remains)).blobs.counters.flatMap(
    (oid) =>
      (unlessDamaged(() => parseStored(remains.read(oid).data)) as Counter | undefined) ?? [],
  );
  const last = counters.sort((a, b) => a.order - b.order).at(-1);
  // A home that is guessed could make another machine's permission modes count here.
  const counter = last ?? { home: `repaired-${Date.now()}`, order: 0, handles: 0 };
  for (const { handle, progress } of states) {
    counter.order = Math.max(counter.order, progress.order);
    counter.handles = Math.max(counter.handles, Number(/\d+$/.exec(handle)?.[0] ?? 0));
  }
  remains.refs.set(COUNTER_REF, writeJson(remains, counter));
}

/** For each session that stray commits belong to, the furthest of them. A fork's line has its origin's. */
function latestOfSessions(remains: Remains, strays: Strays, tips: Oid[]) {
  const loose = new Set(strays.ofType("commit"));
  const latest = new Map<string, { tip: Oid; state: SessionState; seq: number }>();
  for (const start of tips) {
    let last: string | undefined;
    for (const [tip, { trailers }] of readableLine(remains, start)) {
      if (!("Seq" in trailers)) break;
      const isStray = loose.delete(tip);
      const state =
        stateAt(remains, tip) ?? (tip === start ? latestState(remains, tip) : undefined);
      const seq = Number(trailers.Seq);
      if (
        state &&
        state.id !== last &&
        seq > (latest.get(state.id)?.seq ?? -1) &&
        (isStray || !remains.refs.has(SESSION_REFS + state.id))
      )
        latest.set(state.id, { tip, state, seq });
      last = state?.id ?? last;
      if (!isStray) break;
    }
  }
  return latest;
}

/** The ids of the sessions and the names of the branches that purges took away, and their places' new ids. */
function erasures(remains: Remains, strays: Strays): { gone: Set<string>; rewritten: Set<Oid> } {
  const heads = [
    remains.ref(META_REF),
    ...strays.tips.filter((tip) => topNames(remains, tip).includes("format.json")),
  ];
  const tombstones = heads.flatMap(
    (head) => unlessDamaged(() => tombstonesAt(remains, head)) ?? [],
  );
  const gone = tombstones.flatMap(({ kind, sessions, roots }) => [
    ...(kind === "text" ? [] : sessions),
    ...roots.map((root) => root.replace(/ .*/, "")),
  ]);
  return {
    gone: new Set(gone),
    rewritten: new Set(tombstones.flatMap(({ places }) => places.map(({ becomes }) => becomes))),
  };
}
