import { shownBytes } from "../../base/bytes.ts";
import type { ImportProgress } from "../../importers/report.ts";

const BAR_COLUMNS = 20;

export function progressLine({ phase, done, total }: ImportProgress): string {
  const share = total > 0 ? Math.min(done / total, 1) : 1;
  const bar = "█".repeat(share * BAR_COLUMNS).padEnd(BAR_COLUMNS, "░");
  const [label, amounts] =
    phase === "reading"
      ? ["Reading", `${shownBytes(done)} of ${shownBytes(total)}`]
      : ["Indexing", `${done} of ${total} sessions`];
  return `${label} ${bar} ${Math.floor(share * 100)}%, ${amounts}`;
}
