/** The journal's bytes: a header, then records, then zeros. docs/format.md specifies them. */

import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import { applyDelta, makeDelta } from "../objects/delta.ts";
import {
  OID_BYTES,
  oidAt,
  TYPE_CODES,
  typeOfCode,
  type GitObject,
  type Oid,
} from "../objects/object.ts";

/** What one or more transactions did. A ref that maps to `null` was deleted. */
export interface Changes {
  readonly objects: Map<Oid, GitObject & { readonly extending?: Oid | undefined }>;
  readonly refs: Map<string, Oid | null>;
}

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

const DELTA = 7;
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

/** The record that puts `changes` at `tail`. Deltas build only on objects in `earlier`. */
export function encodeRecord(changes: Changes, tail: Tail, earlier: Changes["objects"]): Buffer {
  const items: { kind: number; oid: Oid | null; base?: Oid; body: Buffer }[] = [];
  for (const [oid, { type, data, extending }] of changes.objects) {
    const base = extending && earlier.get(extending);
    if (base) items.push({ kind: DELTA, oid, base: extending, body: makeDelta(base.data, data) });
    else items.push({ kind: TYPE_CODES[type], oid, body: data });
  }
  for (const [name, oid] of changes.refs) {
    items.push({ kind: oid ? SET_REF : DELETE_REF, oid, body: Buffer.from(name) });
  }

  let length = FRAME_BYTES;
  for (const { oid, base, body } of items) {
    length += 5 + (oid ? OID_BYTES : 0) + (base ? OID_BYTES : 0) + body.length;
  }
  const record = Buffer.allocUnsafe(length);
  let position = FRAME_BYTES;
  for (const { kind, oid, base, body } of items) {
    record[position++] = kind;
    if (oid) position += record.write(oid, position, "hex");
    if (base) position += record.write(base, position, "hex");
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

/** Adds a record's objects and refs to `changes`, which holds those of the records before it. */
export function replayRecord(record: Buffer, changes: Changes): void {
  let position = FRAME_BYTES;
  const nextOid = () => oidAt(record, (position += OID_BYTES) - OID_BYTES);
  while (position < record.length) {
    const kind = record.readUInt8(position++);
    const oid = kind === DELETE_REF ? null : nextOid();
    const base = kind === DELTA ? changes.objects.get(nextOid()) : undefined;
    const start = position + 4;
    position = start + record.readUInt32BE(position);
    const body = record.subarray(start, position);

    if (!oid || kind === SET_REF) changes.refs.set(body.toString(), oid);
    else if (base) changes.objects.set(oid, { type: base.type, data: applyDelta(base.data, body) });
    else changes.objects.set(oid, { type: typeOfCode(kind), data: body });
  }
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
