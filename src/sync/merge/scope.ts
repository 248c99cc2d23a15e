/** Which branches travel. Every map here is keyed by full ref name. */

import { SIDE_REFS } from "../../memory/review/side-branch.ts";
import { isSettled } from "../../memory/review/verdicts.ts";
import { unlessMalformed } from "../../memory/soundness.ts";
import type { Holdings } from "../../purge/holdings.ts";
import { readCounter } from "../../sessions/counter.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import type { RefReader } from "../../store/draft.ts";
import { META_REF } from "../../store/format.ts";
import { firstParents } from "../../store/objects/commit.ts";
import type { Oid } from "../../store/objects/object.ts";
import { contains } from "./ancestry.ts";
import { sideBranchAt } from "./memory/candidates.ts";
import { offeredSessions } from "./sessions/offered-sessions.ts";
import { BOARD_REFS, parseSharedRef, publishedRef } from "./shared/names.ts";
import { familiesOf, hostsOf } from "./shared/take-in.ts";

export interface Scope {
  /** `null` is the whole store. Otherwise the remote is shared, and gets only these projects. */
  projects: readonly string[] | null;
}

const PRIVATE_BRANCH = /^refs\/heads\/(meta|(memory|parts|state|dreams)\/\w{1,64})$/;
const CONVERSATION = /^refs\/heads\/(sessions|threads)\//;

/**
 * Which of a remote's branches `takeIn` should be given. Some may be equal to ours. Only its
 * content tells what project a shared remote's branch is of, so `takeIn` may yet ignore it.
 */
export function wanted(scope: Scope, advertised: ReadonlyMap<string, Oid>): Map<string, Oid> {
  const isWanted = (ref: string) =>
    scope.projects
      ? ref === META_REF || ref.startsWith(SESSION_REFS) || parseSharedRef(ref)
      : CONVERSATION.test(ref) || PRIVATE_BRANCH.test(ref);
  return new Map([...advertised].filter(([ref]) => isWanted(ref)));
}

/**
 * What the remote's branches should become, after `takeIn`: only those that differ, and each
 * descends from the remote's. `null` deletes a candidate or dream that is settled.
 */
export function offered(
  holdings: Holdings,
  { projects }: Scope,
  advertised: ReadonlyMap<string, Oid>,
): Map<string, Oid | null> {
  const { store } = holdings;
  const snapshot = store.snapshot();
  const refs = snapshot.over(store);
  const tips = [
    ...offeredSessions(holdings, { projects: projects && familiesOf(refs, projects) }, advertised),
    ...(projects
      ? sharedTips(refs, projects)
      : [...snapshot.list("refs/heads/")].filter(([ref]) => PRIVATE_BRANCH.test(ref))),
  ];
  const offers = new Map<string, Oid | null>(
    tips.filter(([ref, tip]) => {
      const theirs = advertised.get(ref);
      return theirs !== tip && (!theirs || unlessMalformed(() => contains(store, tip, theirs)));
    }),
  );
  for (const [ref, tip] of projects ? [] : advertised) {
    if (!ref.startsWith(SIDE_REFS) || !PRIVATE_BRANCH.test(ref) || refs.ref(ref)) continue;
    const side = unlessMalformed(() => sideBranchAt(refs, ref, tip));
    if (side && isSettled(refs, side)) offers.set(ref, null);
  }
  return offers;
}

function sharedTips(refs: RefReader, projects: readonly string[]): [string, Oid][] {
  const home = readCounter(refs)?.home;
  const names = hostsOf(refs, projects).flatMap((id) => [
    BOARD_REFS + id,
    ...(home ? [publishedRef(id, home)] : []),
  ]);
  const tips = names.map((ref) => [ref, refs.ref(ref)] as const);
  // Only the commit that every store starts from.
  const meta = [META_REF, [...firstParents(refs, refs.ref(META_REF))].at(-1)?.[0]] as const;
  return [meta, ...tips].flatMap(([ref, tip]): [string, Oid][] => (tip ? [[ref, tip]] : []));
}
