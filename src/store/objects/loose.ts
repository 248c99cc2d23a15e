import { deflateSync, inflateSync } from "node:zlib";
import { looseHeader, TYPE_CODES, type GitObject, type ObjectType } from "./object.ts";

/** The bytes of a loose object's file. They are only handed over in memory, so not compressed. */
export function encodeLoose(object: GitObject): Buffer {
  return deflateSync(Buffer.concat([Buffer.from(looseHeader(object)), object.data]), { level: 0 });
}

export function decodeLoose(file: Uint8Array): GitObject {
  const bytes = inflateSync(file);
  const type = bytes.toString("latin1", 0, bytes.indexOf(" "));
  if (!Object.hasOwn(TYPE_CODES, type)) throw new RangeError("unknown object type");
  return { type: type as ObjectType, data: bytes.subarray(bytes.indexOf(0) + 1) };
}
