import type { Output } from "./output.ts";
import { isDumbTerminal } from "./prompt/dumb-terminal.ts";
import { fit } from "./render/table.ts";

const CLEAR_LINE = "\r\u001b[K";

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
