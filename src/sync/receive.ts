/** The one way in for another store's history, be it a remote's or a backup's. */

import { hasCode, ReverieError } from "../base/errors.ts";
import type { Holdings } from "../purge/holdings.ts";
import { checkFormat, META_REF } from "../store/format.ts";
import type { ObjectReader, Oid } from "../store/objects/object.ts";
import type { ArrivalOptions } from "../store/packs/quarantine.ts";
import type { MergeReport } from "./merge/report.ts";
import { wanted, type Scope } from "./merge/scope.ts";
import { takeIn } from "./merge/take-in.ts";

/** Takes the bytes of one pack. A thin one may build on what this store's branches reach. */
export type AddPack = (chunks: AsyncIterable<Buffer>) => Promise<void>;

/** Adds any number of packs, and gives the other side's branches. It may be called twice. */
export type Bring = (add: AddPack) => Promise<ReadonlyMap<string, Oid>>;

export interface ReceiveOptions extends ArrivalOptions {
  /** Names the other side in errors. */
  source: string;
  scope: Scope;
  /** Is asked before purges that were made elsewhere are carried out here. */
  confirmPurge?: ((preview: unknown) => boolean | Promise<boolean>) | undefined;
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

/** No ref moves until all that arrived has been checked and is durable. It is safe to kill. */
export function receive(holdings: Holdings, bring: Bring, options: ReceiveOptions) {
  const { store } = holdings;
  const { source, scope, signal } = options;
  return store.withoutSweep(async (): Promise<Receipt> => {
    const tips = await store.quarantine(
      source,
      async (quarantine, admit) => {
        const theirs = wanted(
          holdings,
          scope,
          await bring((pack) => quarantine.add(pack, options)),
        );
        const ours = store.snapshot();
        quarantine.checkComplete(
          [...theirs].flatMap(([ref, tip]) => (ours.get(ref) === tip ? [] : tip)),
        );
        checkIsStore(quarantine, theirs.get(META_REF), source);
        await admit();
        return theirs;
      },
      signal,
    );
    signal?.throwIfAborted();
    const merge = await takeIn(holdings, scope, tips);
    return { merge, tips, stale: new Set(), purgesApplied: 0, meta: store.ref(META_REF) };
  }, signal);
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
