import { ReverieError } from "../../base/errors.ts";
import type { SessionEvent } from "../events.ts";
import type { SessionSummary } from "../summary.ts";
import type { Transcript } from "../transcript.ts";
import { exportedForm, publicEvents } from "./public-events.ts";

export const EXPORT_FORMATS = ["markdown", "jsonl"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const EXPORT_VERSION = 1;
const PIECE_CHARACTERS = 64 << 10;

/** A session's public transcript, in pieces to be written one after another. It streams. */
export async function exportText(
  session: SessionSummary,
  transcript: Transcript,
  format: ExportFormat,
): Promise<Iterable<string>> {
  if (!EXPORT_FORMATS.includes(format)) {
    throw new ReverieError("INVALID_INPUT", "That is not an export format.", {
      hint: `Use ${EXPORT_FORMATS.join(" or ")}.`,
    });
  }
  const events = transcript.events({ readAhead: false });
  if (format === "jsonl") return inPieces(jsonLines(session, events), "\n");
  const { markdownBlocks } = await import("./markdown.ts");
  return inPieces(markdownBlocks(session, publicEvents(events)), "\n\n");
}

function* jsonLines(session: SessionSummary, events: Iterable<SessionEvent>): Generator<string> {
  yield JSON.stringify({ type: "manifest", format: EXPORT_VERSION, session });
  for (const event of events) {
    const exported = exportedForm(event);
    if (exported) yield JSON.stringify(exported);
  }
}

/** Joins `parts` into pieces that are worth a write each. The text ends with a newline. */
export function* inPieces(parts: Iterable<string>, separator: string): Generator<string> {
  let piece = "";
  let before = "";
  for (const part of parts) {
    piece += before + part;
    before = separator;
    if (piece.length < PIECE_CHARACTERS) continue;
    yield piece;
    piece = "";
  }
  yield `${piece}\n`;
}
