/** The one way in for another store's history, be it a remote's or a backup's. */

import { hasCode, ReverieError } from "../base/errors.ts";
import {
  applyPurges,
  changesNothing,
  cleanArrival,
  mergeMeta,
  readTombstones,
  unknownPurges,
  type PurgePreview,
  type Tombstone,
} from "../purge/elsewhere.ts";
import type { Holdings } from "../purge/holdings.ts";
import { checkFormat, firstMeta, META_REF } from "../store/format.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import type { ArrivalOptions, Quarantine } from "../store/packs/quarantine.ts";
import type { MergeReport } from "./merge/report.ts";
import { wanted, type Scope } from "./merge/scope.ts";
import { takeIn } from "./merge/take-in.ts";

/** Takes the bytes of one pack. A thin one may build on what this store's branches reach. */
export type AddPack = (chunks: AsyncIterable<Buffer>) => Promise<void>;

/** Adds any number of packs, and gives the other side's branches. It may be called again. */
export type Bring = (add: AddPack) => Promise<ReadonlyMap<string, Oid>>;

export interface ReceiveOptions extends ArrivalOptions {
  /** Names the other side in errors. */
  source: string;
  scope: Scope;
  /** Is asked before purges that were made elsewhere are carried out here. */
  confirmPurge?:
    | ((
        preview: PurgePreview,
        from: { source: string; shared: boolean },
      ) => boolean | Promise<boolean>)
    | undefined;
}

export interface Receipt {
  merge: MergeReport;
  /** The other side's branches as they were taken in, without anything that was purged. */
  tips: Map<string, Oid>;
  /** Those of its branches that still hold something purged. */
  stale: Set<string>;
  purgesApplied: number;
  /** The meta branch here afterwards. A later purge moves it. */
  meta: Oid | undefined;
}

/**
 * No ref moves until all that arrived has been checked, cleaned of what was purged, and is durable.
 * It is safe to kill.
 */
export async function receive(
  holdings: Holdings,
  bring: Bring,
  options: ReceiveOptions,
): Promise<Receipt> {
  const { store } = holdings;
  const { scope, signal } = options;
  const applied = new Set<string>();
  const metaBefore = store.ref(META_REF) ?? firstMeta();
  for (;;) {
    const outcome = await store.withoutSweep(async () => {
      const admitted = await admit(holdings, bring, options);
      if ("tombstones" in admitted) return admitted;
      signal?.throwIfAborted();
      const meta = admitted.tips.get(META_REF);
      if (meta && !scope.projects && meta !== store.ref(META_REF))
        await store.transact((draft) => mergeMeta(draft, meta, metaBefore));
      const merge = await takeIn(holdings, scope, admitted.tips);
      return { ...admitted, merge, purgesApplied: applied.size, meta: store.ref(META_REF) };
    }, signal);
    if (!("tombstones" in outcome)) return outcome;

    // What arrived was dropped: it may build on objects that this purge is about to remove.
    await follow(holdings, outcome, options);
    for (const { purge } of outcome.tombstones) applied.add(purge);
  }
}

/** Puts what may stay into the store, unless the other side knows of purges that this one does not. */
function admit(holdings: Holdings, bring: Bring, options: ReceiveOptions) {
  const { store } = holdings;
  const { source, scope, signal } = options;
  const inspect = async (quarantine: Quarantine, admitWhole: () => Promise<void>) => {
    const theirs = wanted(scope, await bring((pack) => quarantine.add(pack, options)));
    const ours = store.snapshot().list("refs/heads/");
    const differing = new Map([...theirs].filter(([ref, tip]) => ours.get(ref) !== tip));
    quarantine.checkComplete(differing.values());
    const meta = differing.get(META_REF);
    checkIsStore(quarantine, meta, source);
    const unknown = meta && (await unknownPurges(holdings, meta, quarantine, scope, { signal }));
    // A team's erasure that finds nothing here is not recorded, or it would later erase, unasked,
    // what a private remote or a backup brings. Once that is here, it is asked about.
    const isIdle = unknown && scope.projects && changesNothing(unknown.preview);
    const due = unknown ? unknown.tombstones.filter(({ kind }) => !isIdle || kind === "text") : [];
    if (unknown && due.length > 0) return { ...unknown, tombstones: due };

    const rewritten = quarantine.rewriter();
    const tips = await cleanArrival(
      {
        writer: rewritten,
        tips: theirs,
        arrived: (oid) => quarantine.has(oid),
        pause: () => (signal?.throwIfAborted(), rewritten.spillIfFull()),
      },
      [...readTombstones(store), ...(unknown ? unknown.tombstones : [])],
    );
    const stale = new Set([...theirs.keys()].filter((ref) => tips.get(ref) !== theirs.get(ref)));
    if (stale.size === 0) await admitWhole();
    else await rewritten.copyTo(store.bulk(), tips.values(), signal);
    return { tips, stale };
  };
  return store.quarantine(source, inspect, signal);
}

async function follow(
  holdings: Holdings,
  { tombstones, preview }: { tombstones: Tombstone[]; preview: PurgePreview },
  { source, scope, confirmPurge, signal }: ReceiveOptions,
): Promise<void> {
  const shared = scope.projects !== null;
  if (changesNothing(preview)) {
    // No branch holds it, but an earlier fetch that was never taken in may.
    await holdings.store.sweep({ signal });
  } else if (!(await confirmPurge?.(preview, { source, shared }))) {
    throw new ReverieError("BLOCKED", `${source} tells of a purge that would erase history here.`, {
      hint: `Nothing was taken in, sent or erased. To carry it out, answer the question, or add ${shared ? "--accept-purges" : "--yes"}.`,
      details: { purge: preview },
    });
  }
  await applyPurges(holdings, tombstones, { signal });
}

function checkIsStore(reader: ObjectReader, meta: Oid | undefined, source: string): void {
  try {
    if (meta) checkFormat(reader, meta, `store at ${source}`);
  } catch (cause) {
    if (hasCode(cause, "STORE_TOO_NEW", "IO", "READ_ONLY")) throw cause;
    throw new ReverieError("UNSAFE", `${source} is not a reverie store: it states no format.`, {
      hint: "Nothing was taken from it, or sent to it.",
      cause,
    });
  }
}
