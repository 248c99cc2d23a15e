import { createHash, hash } from "node:crypto";
import { ReverieError } from "../../base/errors.ts";
import { LARGEST, shownLimit } from "../../base/limits.ts";

/** A git object id: 40 lower-case hex digits. */
export type Oid = string;
export const OID_BYTES = 20;

export type ObjectType = "commit" | "tree" | "blob" | "tag";

export interface GitObject {
  readonly type: ObjectType;
  /** Shared with caches: never change it. */
  readonly data: Buffer;
}

export interface ObjectReader {
  /** Throws `DAMAGED` if the object is missing or does not match its id. */
  read(oid: Oid): GitObject;
  /**
   * A hint that these large objects, at most a few dozen, will soon be read in this order. It may
   * start a thread. It can fail as a read can, and changes nothing of what a read gives.
   */
  expect?(oids: readonly Oid[]): void;
}

export interface ObjectWriter extends ObjectReader {
  /**
   * Give `data` in parts if some of them, the very same Buffers, were written before, whole or as
   * parts. The journal then refers to those rather than hold them twice.
   */
  write(type: ObjectType, data: Buffer | Buffer[]): Oid;
}

/** The numbers that packs and the journal give to each type. */
export const TYPE_CODES = { commit: 1, tree: 2, blob: 3, tag: 4 } as const;
const TYPES = [undefined, "commit", "tree", "blob", "tag"] as const;

export function typeOfCode(code: number): ObjectType {
  const type = TYPES[code];
  if (!type) throw new RangeError(`unknown object type ${code}`);
  return type;
}

export function looseHeader({ type, data }: GitObject): string {
  return `${type} ${data.length}\0`;
}

const scratch = Buffer.allocUnsafe(16 << 10);

export function hashObject(object: GitObject): Oid {
  const header = looseHeader(object);
  const length = header.length + object.data.length;
  if (length > scratch.length)
    return createHash("sha1").update(header).update(object.data).digest("hex");
  // Copying a small object costs less than making a Hash and collecting it.
  scratch.set(object.data, scratch.write(header, "latin1"));
  return hash("sha1", scratch.subarray(0, length));
}

/** Throws unless `data`, which will become an object of a branch, is of a size that hosts accept. */
export function checkHostable(data: Buffer, what: string): Buffer {
  if (data.length <= LARGEST.hostedObject) return data;
  throw new ReverieError("TOO_LARGE", `${what} is limited to ${shownLimit("hostedObject")}.`, {
    hint: "Git hosts refuse larger objects. Split it, or store a shorter form of it.",
  });
}

export function isOid(text: string): boolean {
  return /^[0-9a-f]{40}$/.test(text);
}

export function oidAt(bytes: Buffer, position: number): Oid {
  return bytes.toString("hex", position, position + OID_BYTES);
}

export function readAs(reader: ObjectReader, oid: Oid, type: ObjectType): Buffer {
  const object = reader.read(oid);
  if (object.type !== type) throw damaged(`object ${oid} is a ${object.type}, not a ${type}`);
  return object.data;
}

export const DAMAGE_HINT =
  "Nothing was changed. `reverie doctor` says what is affected, and `reverie doctor --repair` mends it.";

export function damaged(what: string, cause?: unknown): ReverieError {
  return new ReverieError("DAMAGED", `The store is damaged: ${what}.`, {
    hint: DAMAGE_HINT,
    cause,
  });
}
