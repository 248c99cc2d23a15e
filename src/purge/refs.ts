/** What each ref holds, and whose it is. */

import { SIDE_REFS } from "../memory/review/side-branch.ts";
import { readTip } from "../sessions/log/branch.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import type { SessionState } from "../sessions/state.ts";
import { readCommit } from "../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";

/** Refs by their full names. */
export type Tips = ReadonlyMap<string, Oid>;

const KINDS = [
  ["refs/heads/sessions/", "session"],
  ["refs/pending/", "session"],
  ["refs/heads/memory/", "memory"],
  ["refs/heads/parts/", "memory"],
  ["refs/heads/dreams/", "memory"],
  ["refs/heads/published/", "memory"],
  ["refs/heads/state/", "state"],
  ["refs/heads/boards/", "state"],
  ["refs/heads/threads/", "thread"],
  ["refs/checkpoints/", "checkpoints"],
  ["refs/workspaces/", "scans"],
  ["refs/heads/meta", "meta"],
] as const;
export type RefKind = (typeof KINDS)[number][1] | "other";

export function kindOfRef(ref: string): RefKind {
  return KINDS.find(([prefix]) => ref.startsWith(prefix))?.[1] ?? "other";
}

/** The session whose branch, pending turn, checkpoints or inbox `ref` is. */
export function sessionOfRef(ref: string): string | undefined {
  return /\/(ses_\w+)$/.exec(ref)?.[1];
}

const knownStates = new WeakMap<ObjectReader, Map<Oid, SessionState>>();

/** For a short-lived reader that goes through many purges, each of which asks about every session. */
export function rememberStatesOf(reader: ObjectReader): void {
  knownStates.set(reader, new Map());
}

/** Do not change the result. */
function stateAt(reader: ObjectReader, commit: Oid): SessionState {
  const known = knownStates.get(reader);
  const state = known?.get(commit) ?? readTip(reader, commit).state;
  known?.set(commit, state);
  return state;
}

export function statesOf(reader: ObjectReader, tips: Tips): Map<string, SessionState> {
  const states = new Map<string, SessionState>();
  for (const [ref, tip] of tips)
    if (ref.startsWith(SESSION_REFS))
      states.set(ref.slice(SESSION_REFS.length), stateAt(reader, tip));
  return states;
}

/** `null` for what is the user's or this machine's. */
export function projectOfRef(reader: ObjectReader, tips: Tips, ref: string): string | null {
  const session = sessionOfRef(ref);
  const tip = tips.get(session ? SESSION_REFS + session : ref);
  if (session) return tip ? stateAt(reader, tip).project : null;
  if (tip && ref.startsWith(SIDE_REFS)) {
    const { Project = null, Scope } = readCommit(reader, tip).trailers;
    return Scope === "user" ? null : Project;
  }
  return (
    /^refs\/heads\/(?:memory|parts|state|boards|published)\/(prj_\w+)(?:\/|$)/.exec(ref)?.[1] ??
    null
  );
}

/** The refs that differ. `undefined` is one that is gone. */
export function movesBetween(before: Tips, after: Tips): Map<string, Oid | undefined> {
  const moved = [...before].filter(([ref, tip]) => after.get(ref) !== tip);
  return new Map(moved.map(([ref]) => [ref, after.get(ref)]));
}
