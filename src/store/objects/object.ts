import { createHash } from "node:crypto";
import { ReverieError } from "../../base/errors.ts";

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
}

export interface ObjectWriter extends ObjectReader {
  /** `extending` names an earlier version of a growing file, which spares storing it twice. */
  write(type: ObjectType, data: Buffer, extending?: Oid): Oid;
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

export function hashObject(object: GitObject): Oid {
  return createHash("sha1").update(looseHeader(object)).update(object.data).digest("hex");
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

export function damaged(what: string, cause?: unknown): ReverieError {
  return new ReverieError("DAMAGED", `The store is damaged: ${what}.`, {
    hint: "Nothing was changed. Run `git fsck` in store.git to see what is affected, and restore that from a backup or mirror.",
    cause,
  });
}
