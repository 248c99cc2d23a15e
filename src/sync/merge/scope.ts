/** Which branches travel. Every map here is keyed by full ref name. */

import type { Holdings } from "../../purge/holdings.ts";
import type { Oid } from "../../store/objects/object.ts";
import { contains } from "./ancestry.ts";

export interface Scope {
  /** `null` is the whole store. Otherwise the remote is shared, and gets only these projects. */
  projects: readonly string[] | null;
}

const TRAVELS = /^refs\/heads\/(meta$|(sessions|threads|memory|parts|state|dreams)(\/[\w-]+)+$)/;

/** Which of a remote's branches `takeIn` should be given. Some may be equal to ours. */
export function wanted(
  _holdings: Holdings,
  scope: Scope,
  advertised: ReadonlyMap<string, Oid>,
): Map<string, Oid> {
  return new Map([...advertised].filter(([ref]) => !scope.projects && TRAVELS.test(ref)));
}

/**
 * What the remote's branches should become, after `takeIn`: only those that differ, and each
 * descends from the remote's. `null` deletes one.
 */
export function offered(
  { store }: Holdings,
  scope: Scope,
  advertised: ReadonlyMap<string, Oid>,
): Map<string, Oid | null> {
  return new Map(
    [...store.snapshot().list("refs/heads/")].filter(([ref, tip]) => {
      const theirs = advertised.get(ref);
      if (scope.projects || !TRAVELS.test(ref) || theirs === tip) return false;
      return !theirs || contains(store, tip, theirs);
    }),
  );
}
