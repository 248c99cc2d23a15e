import { resolve } from "node:path";
import { basename } from "node:path/posix";
import { explainSystemError } from "../../base/errors.ts";
import type { Holdings } from "../../purge/holdings.ts";
import { treeOf } from "../../store/branch.ts";
import { META_REF } from "../../store/format.ts";
import type { MergeReport } from "../../sync/merge/report.ts";
import { receive, type AddPack, type ReceiveOptions } from "../../sync/receive.ts";
import { openBundle } from "./bundle.ts";
import { contentsOf, type BackupContents } from "./contents.ts";
import { localRefsOf, takeLocalRefs, type LocalOutcome } from "./local-refs.ts";

export type RestoreOptions = Pick<ReceiveOptions, "confirmPurge" | "signal" | "onProgress">;

export interface RestoreReport extends LocalOutcome {
  file: string;
  contents: BackupContents;
  merge: MergeReport;
  /** How many purges that the backup knew of were carried out here. */
  purges_applied: number;
  /** It is older than a purge here, so none of its checkpoints or turns in progress was taken. */
  predates_purge: boolean;
}

/** Merges a backup into the store, as a sync would. Running it again changes nothing. */
export async function restore(
  holdings: Holdings,
  path: string,
  options: RestoreOptions,
): Promise<RestoreReport> {
  const { store, cwd } = holdings;
  const file = resolve(cwd, path);
  const { refs, pack } = await openBundle(file);
  async function* chunks() {
    try {
      yield* pack;
    } catch (error) {
      throw explainSystemError(error, file);
    }
  }
  const bring = (add: AddPack) => add(chunks()).then(() => refs);
  const receiving = { ...options, source: file, scope: { projects: null } };
  const { merge, meta, purgesApplied } = await receive(holdings, bring, receiving);
  const report = { file, contents: contentsOf(refs), merge, purges_applied: purgesApplied };

  // Two homes record the same purges in different commits, and in equal trees.
  if (treeOf(store, meta) === treeOf(store, refs.get(META_REF))) {
    const local = await store.withoutSweep(() => takeLocalRefs(store, refs), options.signal);
    return { ...report, ...local, predates_purge: false };
  }
  // Tombstones name places on branches. They cannot tell what else in the file holds purged text.
  await store.sweep({ signal: options.signal });
  const missing = localRefsOf(refs).filter(([ref]) => !store.ref(ref));
  const left_out = [...new Set(missing.map(([ref]) => basename(ref)))];
  return { ...report, turns_in_progress: [], checkpoints: [], left_out, predates_purge: true };
}
