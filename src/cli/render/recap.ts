import { publicEvents } from "../../sessions/export/public-events.ts";
import type { Session } from "../../sessions/session.ts";
import type { Output } from "../output.ts";
import { transcriptLines } from "./transcript.ts";

const RECAP_TURNS = 2;
const RECAP_LINES = 40;

/** Shows how the conversation ended. */
export function recap(out: Output, session: Session): void {
  const transcript = session.read();
  const after = transcript.turns({ limit: RECAP_TURNS + 1 }).items[RECAP_TURNS]?.seq ?? 0;
  const events = [...transcript.events({ after })].filter(({ seq }) => !transcript.isRewound(seq));
  const lines = [...transcriptLines(publicEvents(events), out.style)].join("\n").split("\n");
  const shown =
    lines.length > RECAP_LINES ? [out.style.dim("…"), ...lines.slice(-RECAP_LINES)] : lines;
  out.write(`${shown.join("\n")}\n\n`);
}
