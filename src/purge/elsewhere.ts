/** What sync and restore need: others' purges carried out here, and ours on what others bring. */

import { shortId } from "../base/ids.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../store/objects/object.ts";
import { readTombstones, type Tombstone } from "../store/tombstones.ts";
import { countSetAside } from "./files.ts";
import type { Holdings } from "./holdings.ts";
import { addTombstones, lacking, type Reach } from "./meta.ts";
import { Operation, type Run, type Watch } from "./operation.ts";
import { carryOut, ordersOf } from "./plan.ts";
import { changesNothing, previewOf, type PurgePreview } from "./preview.ts";
import { rememberStatesOf, type Tips } from "./refs.ts";

export { mergeMeta, sharedMeta } from "./meta.ts";
export { changesNothing, describePreview, type PurgePreview } from "./preview.ts";
export { readTombstones, type Tombstone };

/**
 * The tombstones that the other side has and this store lacks, with what they would remove here.
 * `reader` reads `theirMeta`. There is nothing to ask about if the preview {@link changesNothing}.
 */
export async function unknownPurges(
  holdings: Holdings,
  theirMeta: Oid | undefined,
  reader: ObjectReader,
  scope: Reach,
  watch: Watch = {},
): Promise<{ tombstones: Tombstone[]; preview: PurgePreview } | undefined> {
  const tombstones = lacking(readTombstones(holdings.store), reader, theirMeta, scope);
  if (tombstones.length === 0) return undefined;
  const run = await new Operation(holdings, () => ordersOf(tombstones), watch).rehearse();
  const preview = previewOfRun(run, 0);
  if (!changesNothing(preview)) preview.set_aside = countSetAside(holdings.store);
  return { tombstones, preview };
}

/**
 * Carries out and records what {@link unknownPurges} gave, which also fixed how far each reaches.
 * It sweeps, so do not call it within `withoutSweep`.
 */
export async function applyPurges(
  holdings: Holdings,
  tombstones: readonly Tombstone[],
  watch: Watch = {},
): Promise<void> {
  const { store } = holdings;
  const operation = new Operation(holdings, () => ordersOf(tombstones), watch);
  if (changesNothing(previewOfRun(await operation.rehearse(), 0)))
    await store.transact((draft) => addTombstones(draft, tombstones, store.now()));
  else await operation.perform((run) => [...tombstones, ...sequels(run, store.now())]);
}

/** The text may also be in history that the machine which purged it never saw. */
function sequels({ orders, outcomes }: Run, now: number): Tombstone[] {
  return orders.flatMap(({ parts }, position) => {
    const places = new Set(parts.flatMap((part) => part.places.map(({ becomes }) => becomes)));
    const sessions = new Set(parts.flatMap((part) => part.sessions));
    const isConfined = parts.some((part) => part.isConfined);
    const identity = { purge: shortId("purge"), at: new Date(now).toISOString(), isConfined };
    return (outcomes[position]?.found?.parts ?? [])
      .map((part) => ({
        ...part,
        ...identity,
        id: shortId("tomb"),
        kind: "text" as const,
        places: part.places.filter(({ becomes }) => !places.has(becomes)),
        sessions: part.sessions.filter((id) => !sessions.has(id)),
        spots: part.spots?.filter(({ session }) => !sessions.has(session)),
      }))
      .filter((sequel) => sequel.places.length + sequel.sessions.length > 0);
  });
}

export function previewOfRun({ writer, before, after, orders, outcomes }: Run, setAside: number) {
  const loops = outcomes.flatMap((outcome) => outcome.loops);
  return previewOf(writer, before, after, { orders, loops, setAside });
}

export interface Arrival {
  /** Takes the rewritten objects. It reads those, what arrived, and what the store holds. */
  writer: ObjectWriter;
  /** All of the other side's branches that are wanted. */
  tips: Tips;
  /** False for an object that the store held already. */
  arrived: (oid: Oid) => boolean;
  /** Called between commits, for example to flush `writer`. */
  pause?: (() => Promise<void> | undefined) | undefined;
}

/**
 * What the other side's branches become under `tombstones`, less those that are purged. Keep only
 * what the result leads to: `writer` is also given objects that a later purge takes out again.
 */
export async function cleanArrival(
  { writer, tips, arrived, pause }: Arrival,
  tombstones: readonly Tombstone[],
): Promise<Map<string, Oid>> {
  let cleaned = new Map(tips);
  if (tombstones.length === 0 || ![...tips.values()].some(arrived)) return cleaned;
  const written = new Set<Oid>();
  const noting: ObjectWriter = {
    read: (oid) => writer.read(oid),
    write(type, data) {
      const oid = writer.write(type, data);
      if (type === "commit") written.add(oid);
      return oid;
    },
  };
  rememberStatesOf(noting);
  const isClean = (oid: Oid) => !arrived(oid) && !written.has(oid);
  for (const order of ordersOf(tombstones))
    cleaned = (await carryOut({ writer: noting, isClean, pause }, cleaned, order)).tips;
  return cleaned;
}
