import { createHash } from "node:crypto";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { Disk } from "../disk/disk.ts";
import { removeFile, writeSynced } from "../disk/files.ts";
import { OID_BYTES, type Oid } from "../objects/object.ts";
import { encodeHeader, FIRST_ENTRY, type EntryHeader } from "./entry.ts";
import { encodeIndex, type IndexEntry } from "./pack-index.ts";
import type { PackedObject } from "./pack-reader.ts";

/** The jobs that write packs. Each runs under its own lock, so each has one temporary name. */
export type PackJob = "fold" | "bulk" | "repack" | "sweep";

/**
 * Adds a pack of `objects` to `folder`, and returns its path without an ending. The base of each
 * delta must be among them. Both files are synced before either gets its name; the caller syncs
 * the folder.
 */
export function writePack(
  disk: Disk,
  folder: string,
  job: PackJob,
  objects: readonly PackedObject[],
): string {
  const { body, entries } = encodePack(objects);
  const checksum = createHash("sha1").update(body.subarray(0, -OID_BYTES)).digest();
  checksum.copy(body, body.length - OID_BYTES);

  const files = { pack: body, idx: encodeIndex(entries, checksum) };
  const temporary = (ending: string) => join(folder, `tmp_${job}_${ending}`);
  const path = join(folder, `pack-${checksum.toString("hex")}`);
  const removeTemporaries = () => {
    for (const ending of Object.keys(files)) removeFile(disk, temporary(ending));
  };
  // Never write into a leftover. In a local clone it is a hard link to a pack of the original.
  removeTemporaries();
  try {
    for (const [ending, data] of Object.entries(files)) writeSynced(disk, temporary(ending), data);
    for (const ending of Object.keys(files)) disk.rename(temporary(ending), `${path}.${ending}`);
  } catch (error) {
    // The disk may be full: give back the room that this attempt took.
    removeTemporaries();
    throw error;
  }
  return path;
}

/** The pack's bytes, with room at the end for their checksum. */
function encodePack(objects: readonly PackedObject[]): { body: Buffer; entries: IndexEntry[] } {
  const parts = [packHeader(objects.length)];
  const entries = new Map<Oid, IndexEntry>();
  let offset = FIRST_ENTRY;
  for (const object of objects) {
    const header = encodeHeader(headerOf(object, offset, entries));
    entries.set(object.oid, {
      oid: object.oid,
      offset,
      crc: crc32(object.deflated, crc32(header)),
    });
    parts.push(header, object.deflated);
    offset += header.length + object.deflated.length;
  }
  return { body: Buffer.concat(parts, offset + OID_BYTES), entries: [...entries.values()] };
}

export function packHeader(objects: number): Buffer {
  const header = Buffer.alloc(FIRST_ENTRY, "PACK");
  header.writeUInt32BE(2, 4);
  header.writeUInt32BE(objects, 8);
  return header;
}

export function headerOf(
  object: PackedObject,
  offset: number,
  written: ReadonlyMap<Oid, { offset: number }>,
): EntryHeader {
  const { size } = object;
  if ("type" in object) return { kind: "whole", size, type: object.type };
  const base = written.get(object.base);
  return base
    ? { kind: "offset-delta", size, distance: offset - base.offset }
    : { kind: "id-delta", size, base: object.base };
}
