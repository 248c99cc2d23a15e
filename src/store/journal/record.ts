/** The journal's bytes: a header, then records, then zeros. docs/format.md specifies them. */

import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import { joinParts } from "../objects/join-parts.ts";
import {
  damaged,
  OID_BYTES,
  oidAt,
  TYPE_CODES,
  typeOfCode,
  type GitObject,
  type Oid,
} from "../objects/object.ts";

/** What one or more transactions did. A ref that maps to `null` was deleted. */
export interface Changes {
  readonly objects: Map<Oid, GitObject & { readonly parts?: Buffer[] | undefined }>;
  readonly refs: Map<string, Oid | null>;
}

/** Where in the journal's objects the bytes of a Buffer are. */
export type HeldParts = Map<Buffer, { oid: Oid; start: number }>;

/** Where the next record goes, and what it must chain to. */
export interface Tail {
  readonly generation: Buffer;
  readonly offset: number;
  readonly checksum: number;
}

const MAGIC = "RVRJ";
export const JOURNAL_VERSION = 1;
const GENERATION_BYTES = 8;
export const HEADER_BYTES = 20;
export const FRAME_BYTES = 20;

const NEW_PART = 8;
const HELD_PART = 9;
const SET_REF = 16;
const DELETE_REF = 17;

export function noChanges(): Changes {
  return { objects: new Map(), refs: new Map() };
}

export function newGeneration(): { header: Buffer; tail: Tail } {
  const header = Buffer.alloc(HEADER_BYTES, MAGIC);
  header.writeUInt32BE(JOURNAL_VERSION, 4);
  randomBytes(GENERATION_BYTES).copy(header, 8);
  header.writeUInt32BE(crc32(header.subarray(0, 16)), 16);
  return { header, tail: tailOf(header) };
}

export function decodeHeader(bytes: Buffer): { version: number; tail: Tail } | undefined {
  if (bytes.length < HEADER_BYTES || bytes.toString("latin1", 0, 4) !== MAGIC) return undefined;
  if (bytes.readUInt32BE(16) !== crc32(bytes.subarray(0, 16))) return undefined;
  return { version: bytes.readUInt32BE(4), tail: tailOf(bytes) };
}

function tailOf(header: Buffer): Tail {
  const [generation, checksum] = [header.subarray(8, 16), header.readUInt32BE(16)];
  return { generation, offset: HEADER_BYTES, checksum };
}

/** The record that puts `changes` at `tail`. It refers to the parts that `held` knows. */
export function encodeRecord(changes: Changes, tail: Tail, held?: HeldParts): Buffer {
  const items: { kind: number; oid: Oid | null; body: Buffer }[] = [];
  for (const [oid, { type, data, parts = [] }] of changes.objects) {
    let [written, position] = [0, 0];
    for (const part of parts) {
      const place = held?.get(part);
      if (place) {
        if (written < position)
          items.push({ kind: NEW_PART, oid: null, body: data.subarray(written, position) });
        items.push({
          kind: HELD_PART,
          oid: place.oid,
          body: encodeRange(place.start, part.length),
        });
        written = position + part.length;
      }
      position += part.length;
    }
    items.push({
      kind: TYPE_CODES[type],
      oid,
      body: written === 0 ? data : data.subarray(written),
    });
  }
  for (const [name, oid] of changes.refs) {
    items.push({ kind: oid ? SET_REF : DELETE_REF, oid, body: Buffer.from(name) });
  }

  let length = FRAME_BYTES;
  for (const { oid, body } of items) length += 5 + (oid ? OID_BYTES : 0) + body.length;
  const record = Buffer.allocUnsafe(length);
  let position = FRAME_BYTES;
  for (const { kind, oid, body } of items) {
    record[position++] = kind;
    if (oid) position += record.write(oid, position, "hex");
    position = record.writeUInt32BE(body.length, position);
    record.set(body, position);
    position += body.length;
  }

  record.set(tail.generation);
  record.writeUInt32BE(length, 12);
  record.writeUInt32BE(tail.checksum, 16);
  record.writeUInt32BE(checksumOf(record, tail.offset), 8);
  return record;
}

/**
 * Adds a record's objects and refs to `changes`, which holds those of the records before it. A
 * malformed one throws a `RangeError`, and moves no ref.
 */
function replayRecord(record: Buffer, changes: Changes): void {
  let position = FRAME_BYTES;
  const parts: Buffer[] = [];
  const refs: [string, Oid | null][] = [];
  while (position < record.length) {
    const kind = record.readUInt8(position++);
    const oid = kind === DELETE_REF || kind === NEW_PART ? null : oidAt(record, position);
    const start = position + (oid ? OID_BYTES : 0) + 4;
    position = start + record.readUInt32BE(start - 4);
    if (position > record.length) throw new RangeError("an item is longer than its record");
    const body = record.subarray(start, position);

    if (kind === NEW_PART) parts.push(body);
    else if (!oid || kind === SET_REF) refs.push([body.toString(), oid]);
    else if (kind === HELD_PART) parts.push(decodeRange(changes.objects.get(oid), body));
    else {
      const data = parts.length === 0 ? body : joinParts([...parts.splice(0), body]);
      changes.objects.set(oid, { type: typeOfCode(kind), data });
    }
  }
  for (const [name, oid] of refs) changes.refs.set(name, oid);
}

/** As {@link replayRecord}, but says whether the record was well formed. */
export function replays(record: Buffer, changes: Changes): boolean {
  try {
    replayRecord(record, changes);
    return true;
  } catch (error) {
    if ((error as Error).name !== "RangeError") throw error;
    return false;
  }
}

function encodeRange(start: number, length: number): Buffer {
  const range = Buffer.allocUnsafe(8);
  range.writeUInt32BE(length, range.writeUInt32BE(start));
  return range;
}

function decodeRange(object: GitObject | undefined, range: Buffer): Buffer {
  if (!object) throw damaged("the journal refers to an object that it does not hold");
  const start = range.readUInt32BE(0);
  return object.data.subarray(start, start + range.readUInt32BE(4));
}

/** The length that a frame of this generation claims for its record, frame included. */
export function claimedLength(frame: Buffer, generation: Buffer): number | undefined {
  if (frame.length < FRAME_BYTES) return undefined;
  return generation.compare(frame, 0, GENERATION_BYTES) === 0 ? frame.readUInt32BE(12) : undefined;
}

/** The whole record that `bytes` start with, if they lie at `offset` in the file. */
export function intactRecord(bytes: Buffer, offset: number, generation: Buffer) {
  const length = claimedLength(bytes, generation);
  if (length === undefined || length < FRAME_BYTES || length > bytes.length) return undefined;
  const record = bytes.subarray(0, length);
  return record.readUInt32BE(8) === checksumOf(record, offset) ? record : undefined;
}

export function follows(record: Buffer, tail: Tail): boolean {
  return record.readUInt32BE(16) === tail.checksum;
}

export function tailAfter(record: Buffer, { generation, offset }: Tail): Tail {
  return { generation, offset: offset + record.length, checksum: record.readUInt32BE(8) };
}

/** Seeded with the offset, so that a copy of a record inside stored data is never taken for one. */
function checksumOf(record: Buffer, offset: number): number {
  return crc32(record.subarray(12), offset >>> 0);
}
