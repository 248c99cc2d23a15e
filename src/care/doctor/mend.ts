/** Works out, in memory, what every hurt ref should become. */

import { basename } from "node:path/posix";
import { COUNTER_REF } from "../../sessions/counter.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import { META_REF, writeMeta } from "../../store/format.ts";
import type { Oid } from "../../store/objects/object.ts";
import { editTree } from "../../store/objects/tree.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { restoreCounter } from "./lost-refs.ts";
import { mendBranch, rebuildTrees } from "./mend-branch.ts";
import { mendPending, mendSession } from "./mend-session.ts";
import type { Problem, Remedy } from "./report.ts";
import { nonsenseIn } from "./sense.ts";
import { Strays } from "./strays.ts";
import { Wholeness } from "./wholeness.ts";

/** Changes `remains`. All that can be had exactly is rebuilt before anything is rewritten. */
export function mend(remains: Remains, home: string, problems: Problem[]): Remedy[] {
  const { refs } = remains;
  const firstMeta = writeMeta(remains);
  editTree(remains, undefined, []);
  const wholeness = new Wholeness(remains);
  const bench = { remains, wholeness, home, strays: new Strays(remains, wholeness) };
  const names = new Set(
    problems.map(({ subject }) => subject).filter((name) => name.startsWith("refs/")),
  );
  const before = new Map(refs);
  const isSound = (name: string, oid: Oid) => wholeness.of(oid) && !nonsenseIn(remains, name, oid);
  const hurt = () =>
    [...refs].filter(
      ([name, oid]) => names.has(name) && !name.startsWith(PENDING_REFS) && !isSound(name, oid),
    );

  // What one session yields may complete another that shares its commits.
  for (const [name, oid] of hurt()) {
    if (name.startsWith(SESSION_REFS)) mendSession(bench, basename(name), oid, []);
    wholeness.reconsider();
    if (!wholeness.of(oid)) rebuildTrees(bench, oid);
  }

  const losses = new Map<string, string[]>();
  const lossesOf = (name: string) => losses.get(name) ?? losses.set(name, []).get(name) ?? [];
  for (const [name, oid] of hurt()) {
    const mended = name.startsWith(SESSION_REFS)
      ? mendSession(bench, basename(name), oid, lossesOf(name))
      : mendBranch(bench, name, oid, lossesOf(name));
    wholeness.reconsider();
    if (mended && isSound(name, mended)) refs.set(name, mended);
    else if (name === COUNTER_REF) {
      restoreCounter(remains);
      losses.set(name, ["its last value, and perhaps the id of this store"]);
    } else refs.delete(name);
  }
  if (!refs.has(META_REF)) refs.set(META_REF, firstMeta);
  for (const [name, oid] of [...refs]) {
    if (!name.startsWith(PENDING_REFS) || isSound(name, oid)) continue;
    const session = SESSION_REFS + basename(name);
    mendPending(remains, basename(name), lossesOf(session));
    names.add(session).delete(name);
  }
  return [...names].map((ref) => ({
    ref,
    outcome: !refs.has(ref)
      ? "dropped"
      : refs.get(ref) === before.get(ref)
        ? "restored"
        : "rewritten",
    losses: refs.has(ref) ? [...new Set(losses.get(ref))] : ["all of it"],
  }));
}
