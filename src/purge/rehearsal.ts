import { joinParts } from "../store/objects/join-parts.ts";
import {
  hashObject,
  type GitObject,
  type ObjectReader,
  type ObjectType,
  type ObjectWriter,
  type Oid,
} from "../store/objects/object.ts";

/** Gives the ids that writing would, and stores nothing. */
export class Rehearsal implements ObjectWriter {
  readonly #base: ObjectReader;
  readonly #keepsBlobs: boolean;
  readonly #written = new Map<Oid, GitObject>();

  /** One rewrite never reads a blob that it wrote. Only a second one, over its result, does. */
  constructor(base: ObjectReader, { keepsBlobs = false } = {}) {
    this.#base = base;
    this.#keepsBlobs = keepsBlobs;
  }

  read(oid: Oid): GitObject {
    return this.#written.get(oid) ?? this.#base.read(oid);
  }

  write(type: ObjectType, parts: Buffer | Buffer[]): Oid {
    const object = { type, data: joinParts(parts) };
    const oid = hashObject(object);
    if (type !== "blob" || this.#keepsBlobs) this.#written.set(oid, object);
    return oid;
  }
}
