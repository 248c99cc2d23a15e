/** Events to lines of the log and back. Images and large payloads go into blobs of their own. */

import { ReverieError } from "../../base/errors.ts";
import { checkShape } from "../../base/json.ts";
import { LARGEST, MOST, shownLimit } from "../../base/limits.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import {
  checkHostable,
  damaged,
  readAs,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "../../store/objects/object.ts";
import { isObject, type Block, type LoggedEvent } from "../events.ts";
import { redactEvent } from "../redaction.ts";

/** An event made ready for the log. */
export interface Entry {
  readonly event: LoggedEvent;
  readonly line: Buffer;
  /** The blobs that `line` names. The tree that holds the line must hold them too. */
  readonly blobs: readonly Oid[];
}

/** The field of each kind of block that can be large. */
const PAYLOAD_FIELD = {
  text: "text",
  reasoning: "text",
  tool_call: "input",
  tool_result: "output",
  image: "data",
} as const satisfies Record<Block["type"], string>;

type StoredBlock = Pick<Block, "type"> & { blobs?: Oid[] } & Record<string, unknown>;

/** In bytes. A line that is longer than `line` loses the payloads that are longer than `payload`. */
const LONGEST_INLINE = { line: 64 << 10, payload: 32 << 10 };
/** Far below what git hosts accept in one file. */
const LARGEST_BLOB = 8 << 20;
const INLINE = "One event, not counting large payloads,";

/** The one way in for new events, which takes their secrets out. Go on with the entry's event. */
export function admit(
  writer: ObjectWriter,
  redactor: Redactor,
  event: LoggedEvent,
  longest = LONGEST_INLINE,
): Entry {
  // What is plainly too large is refused before the work of redacting it.
  checkSize(payloadLength("content" in event ? event.content : []));
  return toEntry(writer, redactEvent(redactor, event), longest);
}

/** For an event that is in the store already. */
export function toEntry(writer: ObjectWriter, event: LoggedEvent, longest = LONGEST_INLINE): Entry {
  const content = "content" in event ? event.content : [];
  const whole = wholeLine(event, content);
  if (whole && (whole.length <= longest.line || content.length === 0))
    return { event, line: checkHostable(whole, INLINE), blobs: [] };

  const stored = content.map((block) => storeBlock(writer, block, longest.payload));
  const line = checkHostable(Buffer.from(jsonLine({ ...event, content: stored })), INLINE);
  return { event, line, blobs: stored.flatMap((block) => block.blobs ?? []) };
}

/** Checks the event as an export would give it. There is no line for one that has images. */
function wholeLine(event: LoggedEvent, content: Block[]): Buffer | undefined {
  const images = content.filter((block) => block.type === "image");
  const emptied = (block: Block) => (block.type === "image" ? { ...block, data: "" } : block);
  let text: string;
  try {
    text = jsonLine(images.length > 0 ? { ...event, content: content.map(emptied) } : event);
  } catch (error) {
    // Escaping can make a text longer than a string may be.
    if (error instanceof RangeError) checkSize(Infinity);
    throw error;
  }
  if (text.length > 2 * MOST.textLevels) checkShape(event, "An event", MOST.textLevels);
  const line = Buffer.from(text);
  checkSize(line.length + payloadLength(images));
  return images.length > 0 ? undefined : line;
}

/** In characters, and without the inputs of calls: so no more than their bytes. */
function payloadLength(content: Block[]): number {
  let length = 0;
  for (const block of content) {
    const payload = (block as unknown as StoredBlock)[PAYLOAD_FIELD[block.type]];
    if (typeof payload === "string") length += payload.length;
  }
  return length;
}

function checkSize(bytes: number): void {
  if (bytes <= LARGEST.event) return;
  throw new ReverieError("TOO_LARGE", `One event is limited to ${shownLimit("event")}.`, {
    hint: "Split it, or store a shorter form of it.",
  });
}

/** The events on `lines`, with any payloads still in their blobs: see {@link withPayloads}. */
export function parseLines(lines: Buffer): LoggedEvent[] {
  const events: LoggedEvent[] = [];
  for (let start = 0; start < lines.length;) {
    const end = lines.indexOf(0x0a, start) + 1 || lines.length;
    events.push(parseEvent(lines.toString("utf8", start, end)));
    start = end;
  }
  return events;
}

/** Anyone may have written a log that came by a sync, so what every reader relies on is checked. */
export function parseEvent(line: Buffer | string): LoggedEvent {
  const event = parseStored(line);
  if (isObject(event) && typeof event.seq === "number") {
    const { type, content = type === "message" ? null : [] } = event;
    if (Array.isArray(content) && content.every(isObject)) return event as unknown as LoggedEvent;
  }
  throw damaged("a log holds a line that is no event");
}

export function withPayloads<E extends LoggedEvent>(reader: ObjectReader, event: E): E {
  if (!("content" in event) || !event.content.some((block) => "blobs" in block)) return event;
  const content = event.content.map((block) => loadBlock(reader, { ...block }));
  return { ...event, content };
}

export function blobFiles(entries: readonly Pick<Entry, "blobs">[]): [path: string, blob: Oid][] {
  return entries.flatMap(({ blobs }) =>
    blobs.map((oid): [string, Oid] => [`blobs/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`, oid]),
  );
}

function storeBlock(writer: ObjectWriter, block: Block, longest: number): StoredBlock {
  const { [PAYLOAD_FIELD[block.type]]: payload, ...rest }: StoredBlock = { ...block };
  const isImage = block.type === "image";
  const bytes = isImage ? Buffer.from(block.data, "base64") : Buffer.from(jsonLine(payload));
  if (!isImage && bytes.length <= longest) return { ...block };
  return { ...rest, type: block.type, blobs: writePieces(writer, bytes) };
}

/** The blobs that hold a payload. */
export function writePieces(writer: ObjectWriter, bytes: Buffer): Oid[] {
  const blobs: Oid[] = [];
  for (let start = 0; start < bytes.length; start += LARGEST_BLOB) {
    blobs.push(writer.write("blob", bytes.subarray(start, start + LARGEST_BLOB)));
  }
  return blobs;
}

function loadBlock(reader: ObjectReader, { blobs, ...block }: StoredBlock): unknown {
  if (!blobs) return block;
  const bytes = Buffer.concat(blobs.map((oid) => readAs(reader, oid, "blob")));
  const payload = block.type === "image" ? bytes.toString("base64") : parseStored(bytes);
  return { ...block, [PAYLOAD_FIELD[block.type]]: payload };
}
