/** When this machine last dreamed in each project, which spaces out the dreams at exit. */

import { readDocument, writeDocument } from "../../store/document.ts";
import type { Draft, RefReader } from "../../store/draft.ts";

const CADENCE_REF = "refs/local/dreamed";

export function dreamedWithin(reader: RefReader, project: string, minutes: number, now: number) {
  // A clock that was set far back must not put dreams off until it has caught up.
  return Math.abs(now - (timesIn(reader)[project] ?? -Infinity)) < minutes * 60_000;
}

export function noteDreamTime(draft: Draft, project: string, now: number): void {
  writeDocument(draft, CADENCE_REF, { ...timesIn(draft), [project]: now });
}

function timesIn(reader: RefReader): Record<string, number> {
  return (readDocument(reader, CADENCE_REF) ?? {}) as Record<string, number>;
}
