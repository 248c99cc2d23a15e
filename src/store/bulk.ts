import { joinParts } from "./objects/join-parts.ts";
import {
  hashObject,
  type GitObject,
  type ObjectReader,
  type ObjectType,
  type ObjectWriter,
  type Oid,
} from "./objects/object.ts";
import { linksOf, reachable } from "./objects/reachable.ts";
import type { PackCandidate } from "./packs/compress.ts";

const SPILL_BYTES = 32 << 20;

/**
 * Writes many objects straight to packs, past the journal. Nothing refers to them until a
 * transaction, begun after {@link flush}, points a ref at one.
 */
export class BulkWriter implements ObjectWriter {
  readonly #store: ObjectReader;
  readonly #pack: (objects: PackCandidate[]) => Promise<void>;
  readonly #unflushed = new Map<Oid, PackCandidate>();
  #bytes = 0;

  constructor(store: ObjectReader, pack: (objects: PackCandidate[]) => Promise<void>) {
    this.#store = store;
    this.#pack = pack;
  }

  read(oid: Oid): GitObject {
    return this.#unflushed.get(oid) ?? this.#store.read(oid);
  }

  write(type: ObjectType, parts: Buffer | Buffer[]): Oid {
    const data = joinParts(parts);
    const oid = hashObject({ type, data });
    this.#unflushed.set(oid, { oid, type, data });
    this.#bytes += data.length;
    return oid;
  }

  /** Call it between writes to keep memory bounded. */
  async flushIfFull(): Promise<void> {
    if (this.#bytes >= SPILL_BYTES) await this.flush();
  }

  /** Makes every object written so far durable. */
  async flush(): Promise<void> {
    const objects = [...this.#unflushed.values()].reverse();
    this.#bytes = 0;
    if (objects.length > 0) await this.#pack(objects);
    for (const { oid } of objects) this.#unflushed.delete(oid);
  }
}

/**
 * `objects`, and all that they lead to in the journal. A fold does not look inside packs, so it
 * would drop a journalled object that only a packed one refers to.
 */
export function withJournalledLinks(
  objects: PackCandidate[],
  journalled: ReadonlyMap<Oid, GitObject> | undefined,
): PackCandidate[] {
  if (!journalled?.size) return objects;
  const known = new Set(objects.map(({ oid }) => oid));
  const linked = reachable(journalled, objects.flatMap(linksOf), known);
  return [...objects, ...Array.from(linked, ([oid, { type, data }]) => ({ oid, type, data }))];
}
