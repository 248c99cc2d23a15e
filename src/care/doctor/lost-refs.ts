/** Works out what refs that are garbled, misnamed, set back or gone should be. */

import { everyNoteIn } from "../../memory/notes.ts";
import { tombstonesAt } from "../../purge/tombstones.ts";
import { REGISTRY_REF } from "../../projects/registry.ts";
import { COUNTER_REF, readCounter, type Counter } from "../../sessions/counter.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import type { SessionState } from "../../sessions/state.ts";
import { META_REF } from "../../store/format.ts";
import { parseStored, writeJson } from "../../store/objects/json.ts";
import { isOid, type Oid } from "../../store/objects/object.ts";
import { readTree } from "../../store/objects/tree.ts";
import { isRefName } from "../../store/salvage/refs.ts";
import { unlessDamaged, type Remains } from "../../store/salvage/remains.ts";
import { pendingChain } from "./session-relics.ts";
import { latestState, readableLine, stateAt, Strays } from "./strays.ts";
import { commitIn, Wholeness } from "./wholeness.ts";

const USER_MEMORY = "refs/heads/memory/user";
const FIXED = [META_REF, USER_MEMORY, COUNTER_REF, REGISTRY_REF, ...["choices", "dreamed", "lineages", "loops", "loop-receipts"].map((name) => `refs/local/${name}`)];
const OWN_NAME =
  /^refs\/(heads\/((state|memory|parts)\/prj_[0-9a-f]{16}$|(dreams|threads)\/)|(workspaces|local|tags|remotes)\/)/;
/** Fewer digits than this could be the start of some other object's id. */
const SHORTEST_PREFIX = 12;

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
  // With none of these, a stray may just be from an import or a sync that has not finished.
  const isSuspect = wrong.size > 0 || refFiles.faults.size > 0 || journal?.lostRecords === true || (!refs.has(META_REF) && remains.types.size > 0);

  // `wholeness` has also met what the refs that were just deleted led to.
  const strays = new Strays(remains, wrong.size > 0 ? new Wholeness(remains) : wholeness);
  const home = unlessDamaged(() => readCounter(remains))?.home;
  const { gone, rewritten } = erasures(remains, strays);
  const others: Oid[] = [];
  const adopt = (name: string, tip: Oid) => {
    const current = refs.get(name);
    // A branch only moves forward. One whose commit is lost is mended with its history.
    if (current && ![...readableLine(remains, tip)].some(([oid]) => oid === current)) return;
    if (!wrong.has(name)) wrong.set(name, current ? "its ref has fallen behind" : "its ref is missing");
    refs.set(name, tip);
  };
  // A settled turn leaves its pending commits behind, on top of what may be a stray too.
  const tips = strays.tips.flatMap((tip) => pendingChain(remains, tip).base ?? []);
  // A purge that was killed leaves both versions of a history. The first that fits is taken.
  const isPurged = (tip: Oid) => rewritten.size > 0 && [...readableLine(remains, tip)].some(([oid]) => rewritten.has(oid));
  const purged = new Set(tips.filter(isPurged));
  tips.sort((a, b) => Number(purged.has(b)) - Number(purged.has(a)));
  for (const tip of new Set(tips)) {
    if (!("Seq" in (commitIn(remains, tip)?.trailers ?? {}))) others.push(tip);
  }
  for (const [id, { tip, state }] of latestOfSessions(remains, strays, tips)) {
    const name = SESSION_REFS + id;
    // What is recorded here reaches a pack only by way of a ref, and only a purge takes that away.
    const wasRecordedHere = state.home === home && state.imported_from === undefined && wholeness.of(tip);
    if (refs.get(name) === tip || gone.has(id) || !(isSuspect || wasRecordedHere)) continue;
    adopt(name, tip);
    sessions.set(id, state);
  }
  if (!isSuspect) return wrong;

  for (const tip of others) {
    const name = branchOf(remains, tip, sessions, [...wrong.keys()].filter((ref) => !refs.has(ref)));
    if (name && refs.get(name) !== tip && (!gone.has(name) || wrong.has(name) || refs.has(name))) adopt(name, tip);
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
  const states = [...remains.refs].flatMap(([name, oid]) => (name.startsWith(SESSION_REFS) ? (latestState(remains, oid) ?? []) : []));
  const counters = new Strays(remains, new Wholeness(remains)).blobs.counters.flatMap(
    (oid) => (unlessDamaged(() => parseStored(remains.read(oid).data)) as Counter | undefined) ?? [],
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
      const state = stateAt(remains, tip) ?? (tip === start ? latestState(remains, tip) : undefined);
      const seq = Number(trailers.Seq);
      if (state && state.id !== last && seq > (latest.get(state.id)?.seq ?? -1) && (isStray || !remains.refs.has(SESSION_REFS + state.id)))
        latest.set(state.id, { tip, state, seq });
      last = state?.id ?? last;
      if (!isStray) break;
    }
  }
  return latest;
}

/** The ids of the sessions and the names of the branches that purges took away, and their places' new ids. */
function erasures(remains: Remains, strays: Strays): { gone: Set<string>; rewritten: Set<Oid> } {
  const heads = [remains.ref(META_REF), ...strays.tips.filter((tip) => topNames(remains, tip).includes("format.json"))];
  const tombstones = heads.flatMap((head) => unlessDamaged(() => tombstonesAt(remains, head)) ?? []);
  const gone = tombstones.flatMap(({ kind, sessions, roots }) => [...(kind === "text" ? [] : sessions), ...roots.map((root) => root.replace(/ .*/, ""))]);
  return { gone: new Set(gone), rewritten: new Set(tombstones.flatMap(({ places }) => places.map(({ becomes }) => becomes))) };
}

function topNames(remains: Remains, commit: Oid): string[] {
  return (unlessDamaged(() => readTree(remains, commitIn(remains, commit)?.tree)) ?? []).map(({ name }) => name);
}

/** The object whose id `text` is the start of, or differs from in a few digits. */
function nearestId(remains: Remains, text: string): Oid | undefined {
  const digits = text.slice(0, 40);
  if (digits.length < SHORTEST_PREFIX) return undefined;
  const allowed = digits.length === 40 ? 8 : 0;
  for (const oid of remains.types.keys()) if (differences(digits, oid, allowed) <= allowed) return oid;
  return undefined;
}

function differences(text: string, other: string, most: number): number {
  let count = 0;
  for (let at = 0; at < text.length && count <= most; at++) if (text[at] !== other[at]) count++;
  return count;
}

/** Gives a ref with one wrong character its name back. It returns the sessions that have refs. */
function renameMisnamed(remains: Remains, wrong: Map<string, string>): Map<string, SessionState> {
  const { refs } = remains;
  const sessions = new Map<string, SessionState>();
  const expected = new Set(FIXED);
  const foreign = new Set<string>();
  for (const [name, oid] of refs) {
    const state = "Seq" in (commitIn(remains, oid)?.trailers ?? {}) ? stateAt(remains, oid) : undefined;
    if (!state) continue;
    if (name.startsWith(SESSION_REFS) && name !== SESSION_REFS + state.id) foreign.add(name);
    sessions.set(state.id, state);
    for (const family of [SESSION_REFS, PENDING_REFS, "refs/checkpoints/"]) expected.add(family + state.id);
    for (const family of ["state", "memory", "parts"]) expected.add(`refs/heads/${family}/${state.project}`);
  }
  for (const [name, oid] of [...refs]) {
    const isDoubtful = foreign.has(name) || (!expected.has(name) && !/^refs\/(heads\/sessions|pending|checkpoints)\/ses_\w+$/.test(name));
    if (!isDoubtful) continue;
    const meant = [...expected].find((other) => other.length === name.length && differences(name, other, 1) === 1);
    // Anyone may make a ref with stock git, so an odd name is garbled only in a file that is.
    const isGarbled = !isRefName(name) || (remains.refFiles.faults.has("packed-refs") && !OWN_NAME.test(name));
    if (!meant && !foreign.has(name) && !isGarbled) continue;
    refs.delete(name);
    if (meant && !refs.has(meant)) {
      refs.set(meant, oid);
      wrong.set(meant, "the name of its ref is garbled");
    } else wrong.set(name, foreign.has(name) ? "its ref holds another session" : "its name is garbled");
  }
  return sessions;
}

/**
 * The branch that a stray commit is of, by its ancestors or else by what it holds. Side branches
 * and checkpoints are dropped on purpose, so they are never taken for lost unless named in `empty`.
 */
export function branchOf(remains: Remains, tip: Oid, sessions: ReadonlyMap<string, SessionState>, empty: string[]): string | undefined {
  const line = [...readableLine(remains, tip)];
  const { trailers = {}, tree } = line[0]?.[1] ?? {};
  const only = (pattern: RegExp) => {
    const names = empty.filter((name) => pattern.test(name));
    return names.length === 1 ? names[0] : undefined;
  };
  if ("Scope" in trailers) return undefined;
  const ancestors = new Set(line.map(([oid]) => oid));
  for (const [name, oid] of remains.refs)
    if (ancestors.has(oid) && /^refs\/(heads\/(meta|memory|parts|state|threads)|local\/projects)/.test(name)) return name;

  const names = topNames(remains, tip);
  if (names.includes("format.json")) return META_REF;
  if (names.includes("checkouts") && names.includes("paths")) return REGISTRY_REF;
  const isRevision = "Kind" in trailers && "Order" in trailers;
  if (isRevision && unlessDamaged(() => everyNoteIn(remains, tree).next().value?.scope) === "user") return USER_MEMORY;
  const family = isRevision ? (trailers.Kind === "turn" ? "parts" : "memory") : names.some((name) => ["sessions", "tasks"].includes(name)) ? "state" : undefined;
  if (!family) return undefined;
  const projects = new Set(Array.from(sessions.values(), ({ project }) => project));
  const project = line.map(([, commit]) => sessions.get(commit.trailers.Session ?? "")?.project).find(Boolean);
  const guess = projects.size === 1 ? `refs/heads/${family}/${[...projects].join()}` : undefined;
  return only(new RegExp(`^refs/heads/${family}/prj_`)) ?? (project ? `refs/heads/${family}/${project}` : guess);
}
