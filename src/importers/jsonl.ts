/** Reads JSON lines one at a time, so that memory follows the largest record and not the file. */

import { crc32 } from "node:zlib";
import { ReverieError } from "../base/errors.ts";
import { ExcessError, parseJson } from "../base/json.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { isObject, type JsonObject } from "../sessions/events.ts";
import { utf8, type SourceFile } from "./source-file.ts";

export interface Span {
  readonly line: number;
  readonly start: number;
  readonly length: number;
}

/** reverie's own export must be readable whatever events it holds. */
type RecordLimit = "importedRecord" | "event";

/** A record of a small file, or else where it is and how to tell that it still is. */
export type Location = { readonly line: number } & (
  { readonly kept: JsonObject } | (Span & { readonly checksum: number })
);

/** Parsing again costs more than keeping the records of a file up to this size. */
const SMALL_FILE_BYTES = 8 << 20;
/** What an export may add to an event. */
const EXPORTED_FIELDS_BYTES = 1024;
const [NUL, NEWLINE, OPENING_BRACE, CLOSING_BRACE] = [0x00, 0x0a, 0x7b, 0x7d];

/**
 * The objects in `file`, which must not be changed. Whatever else it holds, except blank lines, is
 * reported and passed over.
 */
export function* readRecords(
  file: SourceFile,
  limit?: RecordLimit,
): Generator<[JsonObject, Location]> {
  for (const span of joiningIndented(file, linesOf(file))) {
    const found = readRecord(file, span, limit);
    if (found) yield found;
  }
}

export function readRecord(
  file: SourceFile,
  span: Span,
  limit: RecordLimit = "importedRecord",
): [JsonObject, Location] | undefined {
  const { line, start, length } = span;
  if (length > LARGEST[limit] + (limit === "event" ? EXPORTED_FIELDS_BYTES : 0)) {
    file.warn(line, `Left out a record that is over the limit of ${shownLimit(limit)}.`);
    return undefined;
  }
  const bytes = file.read(start, length);
  const record = opened(file).get(`${start} ${length}`) ?? objectOrFault(utf8.decode(bytes));
  if (typeof record === "object") {
    const isSmall = file.size <= SMALL_FILE_BYTES;
    return [
      record,
      isSmall ? { line, kept: record } : { line, start, length, checksum: crc32(bytes) },
    ];
  }
  if (/\S/.test(utf8.decode(bytes))) file.warn(line, `Left out a record that ${record}.`);
  return undefined;
}

export function rereadRecord(file: SourceFile, location: Location): JsonObject {
  if ("kept" in location) return location.kept;
  const bytes = file.read(location.start, location.length);
  if (crc32(bytes) === location.checksum) return JSON.parse(utf8.decode(bytes)) as JsonObject;
  throw new ReverieError("CONFLICT", "The file was rewritten while it was being read.", {
    hint: "Import it again.",
  });
}

/** The object that `text` spells, unless it is past the limits on JSON. */
export function parseObject(text: string): JsonObject | undefined {
  const record = objectOrFault(text);
  return typeof record === "object" ? record : undefined;
}

function objectOrFault(text: string): JsonObject | string {
  try {
    const value = parseJson(text);
    if (isObject(value)) return value;
  } catch (error) {
    if (error instanceof ExcessError) return error.reason;
  }
  return "is cut off or damaged";
}

const OPENING_RECORDS = 32;
/** A first prompt can hold screenshots. */
const OPENING_BYTES = 32 << 20;

/** The first few whole records, to tell the format by. It reports no damage. */
export function openingRecords(file: SourceFile): readonly JsonObject[] {
  return file.remember("opening records", () => {
    let tried = 0;
    if (!/^[\s\0\xef\xbb\xbf]*\{|\n\{/.test(file.read(0, 64 << 10).toString("latin1"))) return [];
    for (const { start, length } of joiningIndented(
      file,
      linesOf(file, OPENING_BYTES, () => {}),
    )) {
      if (length < 3) continue;
      const record = parseObject(utf8.decode(file.read(start, length)));
      if (record) opened(file).set(`${start} ${length}`, record);
      if (++tried === OPENING_RECORDS || (record && start > 1 << 20)) break;
    }
    return [...opened(file).values()];
  });
}

/** The opening records by their start and length, so that they are parsed only once. */
function opened(file: SourceFile): Map<string, JsonObject> {
  return file.remember("opened", () => new Map<string, JsonObject>());
}

/** A record that was pretty-printed runs from a line with only `{` to one that starts with `}`. */
function* joiningIndented(file: SourceFile, lines: Iterable<Span>): Generator<Span> {
  let open: Span | undefined;
  for (const span of lines) {
    const [first] = open && span.length > 0 ? file.read(span.start, 1) : [];
    if (open && first !== OPENING_BRACE) {
      open = { ...open, length: span.start + span.length - open.start };
      if (first !== CLOSING_BRACE) continue;
      yield open;
      open = undefined;
      continue;
    }
    if (open) yield open;
    const opens = span.length < 8 && utf8.decode(file.read(span.start, span.length)).trim() === "{";
    open = opens ? span : undefined;
    if (!opens) yield span;
  }
  if (open) yield open;
}

/** A run of NUL bytes, which a crash leaves, ends a span too: a whole record may follow it. */
function* linesOf(
  file: SourceFile,
  end = Infinity,
  onZeros = (line: number) => file.warn(line, "Left out NUL bytes."),
): Generator<Span> {
  let [line, start, reportedLine] = [1, 0, 0];
  for (const [position, block] of file.blocks()) {
    if (position >= end) return;
    let [zero, newline] = [block.indexOf(NUL), block.indexOf(NEWLINE)];
    while (zero >= 0 || newline >= 0) {
      const isZero = zero >= 0 && (newline < 0 || zero < newline);
      let at = isZero ? zero : newline;
      yield { line, start, length: position + at - start };
      if (isZero) {
        while (block[at + 1] === NUL) at++;
        if (reportedLine < line) onZeros((reportedLine = line));
        zero = block.indexOf(NUL, at + 1);
      } else {
        line++;
        newline = block.indexOf(NEWLINE, at + 1);
      }
      start = position + at + 1;
    }
  }
  if (file.size > start) yield { line, start, length: file.size - start };
}
