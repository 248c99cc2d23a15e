/** Corrects the ids and names of refs in which a few characters are wrong. */

import { REGISTRY_REF } from "../../projects/registry.ts";
import { COUNTER_REF } from "../../sessions/counter.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import type { SessionState } from "../../sessions/state.ts";
import { META_REF } from "../../store/format.ts";
import { type Oid } from "../../store/objects/object.ts";
import { isRefName } from "../../store/salvage/refs.ts";
import { type Remains } from "../../store/salvage/remains.ts";
import { stateAt } from "./strays.ts";
import { commitIn } from "./wholeness.ts";

export const USER_MEMORY = "refs/heads/memory/user";
const FIXED = [
  META_REF,
  USER_MEMORY,
  COUNTER_REF,
  REGISTRY_REF,
  ...["choices", "dreamed", "lineages", "loops", "loop-receipts"].map(
    (name) => `refs/local/${name}`,
  ),
];
const OWN_NAME =
  /^refs\/(heads\/((state|memory|parts)\/prj_[0-9a-f]{16}$|(dreams|threads|boards|published)\/)|(workspaces|local|tags|remotes)\/)/;
/** Fewer digits than this could be the start of some other object's id. */
const SHORTEST_PREFIX = 12;

/** The object whose id `text` is the start of, or differs from in a few digits. */
export function nearestId(remains: Remains, text: string): Oid | undefined {
  const digits = text.slice(0, 40);
  if (digits.length < SHORTEST_PREFIX) return undefined;
  const allowed = digits.length === 40 ? 8 : 0;
  for (const oid of remains.types.keys())
    if (differences(digits, oid, allowed) <= allowed) return oid;
  return undefined;
}

function differences(text: string, other: string, most: number): number {
  let count = 0;
  for (let at = 0; at < text.length && count <= most; at++) if (text[at] !== other[at]) count++;
  return count;
}

/** Gives a ref with one wrong character its name back. It returns the sessions that have refs. */
export function renameMisnamed(
  remains: Remains,
  wrong: Map<string, string>,
): Map<string, SessionState> {
  const { refs } = remains;
  const sessions = new Map<string, SessionState>();
  const expected = new Set(FIXED);
  const foreign = new Set<string>();
  for (const [name, oid] of refs) {
    const state =
      "Seq" in (commitIn(remains, oid)?.trailers ?? {}) ? stateAt(remains, oid) : undefined;
    if (!state) continue;
    if (name.startsWith(SESSION_REFS) && name !== SESSION_REFS + state.id) foreign.add(name);
    sessions.set(state.id, state);
    for (const family of [SESSION_REFS, PENDING_REFS, "refs/checkpoints/"])
      expected.add(family + state.id);
    for (const family of ["state", "memory", "parts"])
      expected.add(`refs/heads/${family}/${state.project}`);
  }
  for (const [name, oid] of [...refs]) {
    const isDoubtful =
      foreign.has(name) ||
      (!expected.has(name) && !/^refs\/(heads\/sessions|pending|checkpoints)\/ses_\w+$/.test(name));
    if (!isDoubtful) continue;
    const meant = [...expected].find(
      (other) => other.length === name.length && differences(name, other, 1) === 1,
    );
    // Anyone may make a ref with stock git, so an odd name is garbled only in a file that is.
    const isGarbled =
      !isRefName(name) || (remains.refFiles.faults.has("packed-refs") && !OWN_NAME.test(name));
    if (!meant && !foreign.has(name) && !isGarbled) continue;
    refs.delete(name);
    if (meant && !refs.has(meant)) {
      refs.set(meant, oid);
      wrong.set(meant, "the name of its ref is garbled");
    } else
      wrong.set(name, foreign.has(name) ? "its ref holds another session" : "its name is garbled");
  }
  return sessions;
}
