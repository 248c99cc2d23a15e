import { ReverieError } from "../../base/errors.ts";
import type { SessionSummary } from "../summary.ts";
import type { Transcript } from "../transcript.ts";
import { publicEvents } from "./public-events.ts";

export const EXPORT_FORMATS = ["markdown", "jsonl"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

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
  const events = publicEvents(transcript.events());
  if (format === "jsonl") return inPieces(jsonLines(session, events), "\n");
  const { markdownBlocks } = await import("./markdown.ts");
  return inPieces(markdownBlocks(session, events), "\n\n");
}

function* jsonLines(session: SessionSummary, events: Iterable<unknown>): Generator<string> {
  yield JSON.stringify({ type: "manifest", format: 1, session });
  for (const event of events) yield JSON.stringify(event);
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
