import { shownBytes } from "../../base/bytes.ts";
import type { ImportProgress } from "../../importers/report.ts";
import type { Output } from "../output.ts";
import { isDumbTerminal } from "../prompt/dumb-terminal.ts";
import { fit } from "../render/table.ts";

const BAR_COLUMNS = 20;
const CLEAR_LINE = "\r\u001b[K";

export function progressLine({ phase, done, total }: ImportProgress): string {
  const share = total > 0 ? Math.min(done / total, 1) : 1;
  const bar = "█".repeat(share * BAR_COLUMNS).padEnd(BAR_COLUMNS, "░");
  const [label, amounts] =
    phase === "reading"
      ? ["Reading", `${shownBytes(done)} of ${shownBytes(total)}`]
      : ["Indexing", `${done} of ${total} sessions`];
  return `${label} ${bar} ${Math.floor(share * 100)}%, ${amounts}`;
}

/** Lends `work` the last line of stderr, if that is a terminal, and leaves it empty. */
export async function withStatusLine<T>(
  out: Output,
  work: (show: (line: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY || isDumbTerminal()) return work(() => undefined);
  let shown = "";
  const show = (line: string) => {
    if (line !== shown) stderr.write(CLEAR_LINE + fit((shown = line), (stderr.columns || 80) - 1));
  };
  out.beforePrinting = () => show("");
  try {
    return await work(show);
  } finally {
    show("");
    out.beforePrinting = undefined;
  }
}
