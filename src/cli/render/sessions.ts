import type { SessionSummary } from "../../sessions/summary.ts";

import { table, type Canvas } from "./table.ts";
import { ago } from "./time.ts";

export function sessionTable(out: Canvas, sessions: readonly SessionSummary[]): string[] {
  const rows = sessions.map(({ handle, turns, updated_at, presence, label }) => [
    handle,
    String(turns),
    ago(updated_at),
    presence,
    label,
  ]);
  return table(out, ["HANDLE", "TURNS", "UPDATED", "STATE", "LABEL"], rows);
}
