import type { Holdings } from "../../purge/holdings.ts";
import type { Oid } from "../../store/objects/object.ts";
import { contains } from "./ancestry.ts";
import { branchName, emptyReport, type MergeReport } from "./report.ts";
import { wanted, type Scope } from "./scope.ts";

/**
 * Brings another store's branches, whose objects are here already, into this one. Call it before
 * `offered` even if the other side has nothing, since it also prepares what is to leave.
 */
export function takeIn(
  holdings: Holdings,
  scope: Scope,
  theirs: ReadonlyMap<string, Oid>,
): Promise<MergeReport> {
  return holdings.store.transact((draft) => {
    const report = emptyReport();
    for (const [ref, tip] of wanted(holdings, scope, theirs)) {
      const [ours, branch] = [draft.ref(ref), branchName(ref)];
      if (contains(draft, ours, tip)) continue;
      if (ours && !contains(draft, tip, ours)) {
        report.deferred.push({ branch, reason: "Both sides have changed it." });
        continue;
      }
      draft.update(ref, { from: ours, to: tip });
      (ours ? report.advanced : report.added).push(branch);
    }
    return report;
  });
}
