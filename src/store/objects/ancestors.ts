/** Walks through all of a commit's parents, which trust no clock. */

import { readCommit } from "./commit.ts";
import type { ObjectReader, Oid } from "./object.ts";

/** `tip` and its ancestors by any parent, less those that `isKnown` and all behind them. */
export function* ancestorsFrom(reader: ObjectReader, tip: Oid, isKnown: (oid: Oid) => boolean) {
  const found = new Set([tip]);
  for (const oid of found) {
    if (isKnown(oid)) continue;
    yield oid;
    for (const parent of readCommit(reader, oid).parents) found.add(parent);
  }
}

/** Whether `ancestor` is `tip` or behind it. The search stops at `base`, which is behind `ancestor`. */
export function descends(reader: ObjectReader, tip: Oid, ancestor: Oid, base?: Oid): boolean {
  for (const oid of ancestorsFrom(reader, tip, (oid) => oid === base))
    if (oid === ancestor) return true;
  return false;
}
