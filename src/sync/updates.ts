import { sharedMeta } from "../purge/elsewhere.ts";
import type { Holdings } from "../purge/holdings.ts";
import type { Draft } from "../store/draft.ts";
import { firstMeta, META_REF } from "../store/format.ts";
import type { Oid } from "../store/objects/object.ts";
import { contains } from "./merge/ancestry.ts";
import { offered, type Scope } from "./merge/scope.ts";
import type { Receipt } from "./receive.ts";
import { SHARED_REF } from "./survey.ts";
import type { RefUpdate } from "./wire/protocol.ts";

interface Terms {
  scope: Scope;
  /** The remote's branches as they were fetched. */
  advertised: ReadonlyMap<string, Oid>;
  publishPurge: boolean | undefined;
}

/** What to push once a remote's work is merged. `unkept` takes objects made for that remote alone. */
export function updatesAfter(
  holdings: Holdings,
  { tips, stale }: Receipt,
  { scope, advertised, publishPurge }: Terms,
  unkept: Draft,
): RefUpdate[] {
  const offers = offered(holdings, scope, tips);
  const meta = scope.projects && sharedMeta(unkept, tips.get(META_REF), scope);
  if (meta) offers.set(META_REF, meta);

  const updates: RefUpdate[] = [];
  for (const [name, to] of offers) {
    const from = advertised.get(name);
    if (stale.has(name) || from === (to ?? undefined)) continue;
    // The remote would not stop a push that drops history, so this must.
    if (from && (!tips.has(name) || (to && !contains(unkept, to, from)))) continue;
    updates.push({ name, from, to: to ?? undefined });
  }
  for (const name of publishPurge ? stale : []) {
    const to = offers.has(name) ? (offers.get(name) ?? undefined) : tips.get(name);
    updates.push({ name, from: advertised.get(name), to, isForced: true });
  }

  const isUnused = [...advertised.keys()].every((name) => name === META_REF);
  if (meta && isUnused) updates.push({ name: SHARED_REF, from: undefined, to: firstMeta() });
  return updates;
}
