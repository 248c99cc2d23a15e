/** How much of an export a stored session has already. Events are compared as they are exported. */

import type { Redactor } from "../../secrets/redactor.ts";
import { PURGED } from "../../base/purged.ts";
import { BLANK_IMAGE } from "../../purge/marker.ts";
import type { LoggedEvent } from "../../sessions/events.ts";
import { exportedForm } from "../../sessions/export/public-events.ts";
import { redactEvent } from "../../sessions/redaction.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import { jsonLine } from "../../store/objects/json.ts";
import { digestOf } from "../fields.ts";
import { STAND_IN } from "./event-writer.ts";
import type { ExportReader } from "./lines.ts";

/** The last event that both have, and the last turn that had begun by then. */
export interface Overlap {
  readonly seq: number;
  readonly turn_id: string | null;
}

export const NO_OVERLAP: Overlap = { seq: 0, turn_id: null };

/**
 * Takes from `reader` the events that `stored` has too, after `known` and up to seq `last`. A
 * stored event that the export lacks, being private or on a damaged line, is passed over.
 */
export function takeOverlap(
  reader: ExportReader,
  stored: Transcript,
  known: Overlap,
  redactor: Redactor,
  last = Infinity,
): Overlap {
  let overlap = known;
  for (const ours of stored.logged(known.seq + 1)) {
    const theirs = reader.event;
    if (!theirs || theirs.seq > last) break;
    if (ours.seq < theirs.seq) continue;
    if (!isSame(ours, theirs, redactor)) {
      if (!isPurgedForm(ours, theirs)) break;
      reader.hasPurged = true;
    }
    overlap = { seq: ours.seq, turn_id: "turn_id" in ours ? ours.turn_id : overlap.turn_id };
    reader.advance();
  }
  return overlap;
}

/** Whether `next` can follow: `stored` has only private events after `overlap`, and none so late. */
export function canFollow(stored: Transcript, overlap: Overlap, next: LoggedEvent): boolean {
  for (const event of stored.logged(overlap.seq + 1)) if (exportedForm(event)) return false;
  const yields = stored.pending?.events.at(-1)?.origin === STAND_IN;
  return next.seq >= stored.state.progress.next_seq - (yields ? 1 : 0);
}

function isSame(ours: LoggedEvent, theirs: LoggedEvent, redactor: Redactor): boolean {
  // Either may have been written with redaction off.
  const formOf = (event: LoggedEvent) => jsonLine(exportedForm(redactEvent(redactor, event)));
  if (formOf(ours) === formOf(theirs)) return true;
  return ours.origin === digestOf(theirs);
}

/** Whether `ours` is what a purge left of `theirs`. One that blanks a call leaves it no input. */
function isPurgedForm(ours: LoggedEvent, theirs: LoggedEvent): boolean {
  const identity = (event: LoggedEvent) =>
    [event.seq, event.type, event.at, "turn_id" in event && event.turn_id].join();
  const line = jsonLine(ours);
  const marks = [PURGED, BLANK_IMAGE.data, '"input":{}', '"handle":"purged-'];
  return identity(ours) === identity(theirs) && marks.some((mark) => line.includes(mark));
}
