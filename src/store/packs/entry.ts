/** The header that precedes each deflated object in a pack. */

import {
  OID_BYTES,
  oidAt,
  TYPE_CODES,
  typeOfCode,
  type ObjectType,
  type Oid,
} from "../objects/object.ts";

/** `size` is the length of what follows once inflated: an object, or a delta. */
export type EntryHeader =
  | { kind: "whole"; size: number; type: ObjectType }
  | { kind: "offset-delta"; size: number; distance: number }
  | { kind: "id-delta"; size: number; base: Oid };

const OFFSET_DELTA = 6;
const ID_DELTA = 7;
const MORE = 0x80;

export const LONGEST_HEADER = 10 + OID_BYTES;
/** Where a pack's own header ends. */
export const FIRST_ENTRY = 12;

export function encodeHeader(header: EntryHeader): Buffer {
  switch (header.kind) {
    case "whole":
      return Buffer.from(typeAndSize(TYPE_CODES[header.type], header.size));
    case "offset-delta":
      return Buffer.from([
        ...typeAndSize(OFFSET_DELTA, header.size),
        ...backwards(header.distance),
      ]);
    case "id-delta":
      return Buffer.from([
        ...typeAndSize(ID_DELTA, header.size),
        ...Buffer.from(header.base, "hex"),
      ]);
  }
}

export function decodeHeader(bytes: Buffer): { header: EntryHeader; length: number } {
  let length = 0;
  let byte = bytes.readUInt8(length++);
  const code = (byte >> 4) & 0x07;
  let size = byte & 0x0f;
  for (let scale = 0x10; byte & MORE; scale *= 0x80) {
    byte = bytes.readUInt8(length++);
    size += (byte & 0x7f) * scale;
  }

  if (code === ID_DELTA) {
    const base = oidAt(bytes, length);
    return { header: { kind: "id-delta", size, base }, length: length + OID_BYTES };
  }
  if (code !== OFFSET_DELTA) {
    return { header: { kind: "whole", size, type: typeOfCode(code) }, length };
  }
  let distance = -1;
  do {
    byte = bytes.readUInt8(length++);
    distance = (distance + 1) * 0x80 + (byte & 0x7f);
  } while (byte & MORE);
  return { header: { kind: "offset-delta", size, distance }, length };
}

function typeAndSize(code: number, size: number): number[] {
  const bytes = [];
  let byte = (code << 4) | (size & 0x0f);
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) {
    bytes.push(MORE | byte);
    byte = rest & 0x7f;
  }
  return [...bytes, byte];
}

/** Big-endian, and each longer form starts where the shorter one ends. */
function backwards(distance: number): number[] {
  const bytes = [distance & 0x7f];
  for (let rest = distance >>> 7; rest > 0; rest >>>= 7) bytes.unshift(MORE | (--rest & 0x7f));
  return bytes;
}
