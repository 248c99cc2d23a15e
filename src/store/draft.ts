import { ReverieError } from "../base/errors.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { noChanges, type Changes } from "./journal/record.ts";
import { joinParts } from "./objects/join-parts.ts";
import {
  hashObject,
  type GitObject,
  type ObjectReader,
  type ObjectType,
  type ObjectWriter,
  type Oid,
} from "./objects/object.ts";
import { refAfter } from "./refs/packed-refs.ts";

export interface RefReader extends ObjectReader {
  ref(name: string): Oid | undefined;
}

/** Ref names are made of ids, never of anyone's text. */
const REF_NAME = /^refs(\/[\w-]+)+$/;

/** A transaction being put together. It sees the store as it is now, plus its own changes. */
export class Draft implements ObjectWriter, RefReader {
  readonly changes: Changes = noChanges();
  readonly #base: RefReader;
  #bytes = 0;

  constructor(base: RefReader) {
    this.#base = base;
  }

  read(oid: Oid): GitObject {
    return this.changes.objects.get(oid) ?? this.#base.read(oid);
  }

  write(type: ObjectType, parts: Buffer | Buffer[]): Oid {
    const data = joinParts(parts);
    this.#bytes += data.length;
    if (this.#bytes > LARGEST.transaction) {
      throw new ReverieError(
        "TOO_LARGE",
        `One write to the store is limited to ${shownLimit("transaction")}.`,
        {
          hint: "Split it into smaller writes.",
        },
      );
    }
    const object = { type, data, parts: Array.isArray(parts) ? parts : undefined };
    const oid = hashObject(object);
    this.changes.objects.set(oid, object);
    return oid;
  }

  ref(name: string): Oid | undefined {
    return refAfter(this.changes.refs, name, () => this.#base.ref(name));
  }

  /** Moves a ref, or throws `CONFLICT` if it is not at `from`. `undefined` means absent. */
  update(name: string, { from, to }: { from: Oid | undefined; to: Oid | undefined }): void {
    if (!REF_NAME.test(name)) throw new RangeError(`Unsafe ref name ${name}`);
    if (this.ref(name) !== from) {
      throw new ReverieError("CONFLICT", `${name} was changed by someone else meanwhile.`, {
        hint: "Nothing was written. Try again.",
      });
    }
    if (to === from) return;
    // Throws if there is no such object.
    if (to) this.read(to);
    this.changes.refs.set(name, to ?? null);
  }

  /** Takes over what a draft built on this one has changed. */
  absorb({ changes }: Draft): void {
    for (const [oid, object] of changes.objects) this.changes.objects.set(oid, object);
    for (const [name, oid] of changes.refs) this.changes.refs.set(name, oid);
  }
}
