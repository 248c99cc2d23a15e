/** Reads JSON lines one at a time, so that memory follows the largest record and not the file. */

import { crc32 } from "node:zlib";
import { ReverieError } from "../base/errors.ts";
import type { Json } from "../sessions/events.ts";
import { utf8, type SourceFile } from "./source-file.ts";

export type JsonObject = Record<string, Json>;

interface Span {
  readonly line: number;
  readonly start: number;
  readonly length: number;
}

/** Where a record is, and how to tell that it still is. */
export interface Location extends Span {
  readonly checksum: number;
}

const BLOCK_BYTES = 64 << 10;
const LARGEST_RECORD_BYTES = 120e6;

/** The objects in `file`. Whatever else it holds, except blank lines, is reported and passed over. */
export function* readRecords(file: SourceFile): Generator<[JsonObject, Location]> {
  for (const span of spansOf(file)) {
    if (span.length > LARGEST_RECORD_BYTES) {
      file.warn(span.line, "Left out a record that is over the limit of 120 MB.");
      continue;
    }
    const bytes = file.read(span.start, span.length);
    const text = utf8.decode(bytes);
    const record = parseObject(text);
    if (record) yield [record, { ...span, checksum: crc32(bytes) }];
    else if (/\S/.test(text)) file.warn(span.line, "Left out a record that is cut off or damaged.");
  }
}

export function rereadRecord(file: SourceFile, { start, length, checksum }: Location): JsonObject {
  const bytes = file.read(start, length);
  if (crc32(bytes) === checksum) return JSON.parse(utf8.decode(bytes)) as JsonObject;
  throw new ReverieError("CONFLICT", "The file was rewritten while it was being read.", {
    hint: "Import it again.",
  });
}

export function firstRecord(file: SourceFile): JsonObject | undefined {
  return parseObject(/[^\s\0][^\n\0]*/.exec(file.head())?.[0] ?? "");
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A run of NUL bytes, which a crash leaves, ends a span too: a whole record may follow it. */
function* spansOf(file: SourceFile): Generator<Span> {
  let [line, start, position, reportedLine] = [1, 0, 0, 0];
  for (let block; (block = file.read(position, BLOCK_BYTES)).length > 0; position += block.length) {
    for (const { 0: separator, index } of block.toString("latin1").matchAll(/\n|\0+/g)) {
      yield { line, start, length: position + index - start };
      start = position + index + separator.length;
      if (separator === "\n") line++;
      else if (reportedLine < line) file.warn((reportedLine = line), "Left out NUL bytes.");
    }
  }
  yield { line, start, length: position - start };
}
