/** Reads all that a journal still holds, wherever it is damaged. */

import { crc32 } from "node:zlib";
import { tooNew } from "../format.ts";
import { fallsShort, type End } from "../journal/end-mark.ts";
import {
  decodeHeader,
  FRAME_BYTES,
  HEADER_BYTES,
  intactRecord,
  JOURNAL_VERSION,
  replays,
  type Changes,
} from "../journal/record.ts";
import { hashObject, type GitObject, type Oid } from "../objects/object.ts";
import { corrections } from "./crc.ts";

export interface SalvagedJournal extends Changes {
  /** Objects that are built on lost ones. Line breaks stand for the bytes that they lack. */
  fragments: Map<Oid, Buffer>;
  /** What is wrong with it, in words. */
  faults: string[];
  /** Whether a record is beyond correction, so that refs may have moved without a trace. */
  lostRecords: boolean;
  /** Whether it ends in a write that was cut short, which is no damage. */
  torn: boolean;
}

const NOTHING: GitObject = { type: "blob", data: Buffer.alloc(0) };

/** A longer part that is lost stands in as a shorter one, which costs only later fragments. */
const LONGEST_PART = 16 << 20;

/** Keeps apart the objects that do not match their ids, as one that is built on a lost one does not. */
class CheckedObjects extends Map<Oid, GitObject> {
  readonly fragments = new Map<Oid, Buffer>();
  /** Whether the record that is being read has passed its checksum. */
  isTrusted = true;
  #filler: Buffer | undefined;

  override get(oid: Oid): GitObject {
    const standIn = () =>
      this.fragments.get(oid) ?? (this.#filler ??= Buffer.alloc(LONGEST_PART, "\n"));
    return super.get(oid) ?? { type: "blob", data: standIn() };
  }

  override set(oid: Oid, object: GitObject): this {
    if (hashObject(object) === oid) return super.set(oid, object);
    if (this.isTrusted) this.fragments.set(oid, object.data);
    return this;
  }
}

/** A ref takes its latest value, even if some of what that leads to was in a lost record. */
export function salvageJournal(file: Buffer, end: End | undefined): SalvagedJournal {
  const header = decodeHeader(file);
  if (header && header.version > JOURNAL_VERSION)
    throw tooNew("journal", header.version, JOURNAL_VERSION);
  const generation = header?.tail.generation ?? generationOf(file);
  const objects = new CheckedObjects();
  const changes: Changes = { objects, refs: new Map() };
  const faults = header ? [] : ["its header is damaged"];
  const used = file.findLastIndex((byte) => byte !== 0) + 1;
  let [lostRecords, torn] = [false, false];
  let previous = header?.tail.checksum;

  let offset = HEADER_BYTES;
  const isShort = () =>
    fallsShort(file.length < HEADER_BYTES ? undefined : { generation, offset }, end);
  while (offset < used) {
    let record = intactRecord(file.subarray(offset), offset, generation);
    if (record && previous !== undefined && record.readUInt32BE(16) !== previous)
      faults.push(`the record at byte ${offset} does not follow the one before`);
    if (!record) {
      const next = nextRecord(file, offset, generation);
      record = corrected(file, offset, generation, next ?? used);
      if (record) faults.push(`the record at byte ${offset} has a wrong byte`);
      else {
        if (next === undefined && header && !isShort()) torn = true;
        else {
          faults.push(`bytes ${offset} to ${(next ?? used) - 1} are damaged`);
          lostRecords = true;
          takeObjects(file.subarray(offset, next), generation, objects);
        }
        [offset, previous] = [next ?? used, undefined];
        continue;
      }
    }
    if (!replays(record, changes)) {
      faults.push(`the record at byte ${offset} is malformed`);
      lostRecords = true;
    }
    [offset, previous] = [offset + record.length, record.readUInt32BE(8)];
  }
  if (isShort()) {
    faults.push(`it ends at byte ${offset}, and writes after that are lost`);
    lostRecords = true;
  }
  return {
    objects: new Map(objects),
    fragments: objects.fragments,
    refs: changes.refs,
    faults,
    lostRecords,
    torn,
  };
}

/** Every record starts with the generation, and says by its checksum where it belongs. */
function generationOf(file: Buffer): Buffer {
  for (let at = HEADER_BYTES; at + FRAME_BYTES <= file.length; at++) {
    const length = file.readUInt32BE(at + 12);
    // Inside other records, few numbers are followed by a frame of the same generation or by zeros.
    if (length < FRAME_BYTES || at + length > file.length) continue;
    const [generation, after] = [
      file.subarray(at, at + 8),
      file.subarray(at + length).subarray(0, 8),
    ];
    const isLikely = after.equals(generation) || after.every((byte) => byte === 0);
    if (isLikely && intactRecord(file.subarray(at), at, generation)) return generation;
  }
  return Buffer.concat([file.subarray(8, 16)], 8);
}

function nextRecord(file: Buffer, after: number, generation: Buffer): number | undefined {
  for (let at = after; (at = file.indexOf(generation, at + 1)) > 0;)
    if (intactRecord(file.subarray(at), at, generation)) return at;
  return undefined;
}

/** The record at `offset`, if only one of its bytes is wrong. It ends at `limit` at the latest. */
function corrected(file: Buffer, offset: number, generation: Buffer, limit: number) {
  if (offset + FRAME_BYTES > limit) return undefined;
  for (const length of new Set([file.readUInt32BE(offset + 12), limit - offset])) {
    if (length < FRAME_BYTES || offset + length > limit) continue;
    const record = Buffer.from(file.subarray(offset, offset + length));
    generation.copy(record);
    record.writeUInt32BE(length, 12);
    const [found, stated] = [crc32(record.subarray(12), offset), record.readUInt32BE(8)];
    const wrongBytes = [0, 8, 16, 24].filter((shift) => ((found ^ stated) >>> shift) & 0xff);
    if (wrongBytes.length <= 1) {
      record.writeUInt32BE(found, 8);
      return record;
    }
    // One wrong byte has one explanation. With more, a long record could be explained by chance.
    for (const body of corrections(record.subarray(12), found, stated, 1)) {
      const candidate = Buffer.concat([record.subarray(0, 12), body]);
      if (holdsOnlySoundObjects(candidate)) return candidate;
    }
  }
  return undefined;
}

function holdsOnlySoundObjects(record: Buffer): boolean {
  let [isSound, isBuilt] = [true, false];
  const objects = new (class extends Map<Oid, GitObject> {
    override get(): GitObject {
      isBuilt = true;
      return NOTHING;
    }
    override set(oid: Oid, object: GitObject): this {
      // One that is built on earlier records is checked when it is taken in.
      isSound &&= isBuilt || hashObject(object) === oid;
      isBuilt = false;
      return this;
    }
  })();
  return replays(record, { objects, refs: new Map() }) && isSound;
}

/** Objects vouch for themselves, so those in damaged records count. The refs there do not. */
function takeObjects(bytes: Buffer, generation: Buffer, objects: CheckedObjects): void {
  objects.isTrusted = false;
  for (let at = 0; at >= 0; at = bytes.indexOf(generation, at + 1))
    replays(bytes.subarray(at), { objects, refs: new Map() });
  objects.isTrusted = true;
}
