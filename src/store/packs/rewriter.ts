import type { BulkWriter } from "../bulk.ts";
import type { Disk } from "../disk/disk.ts";
import { ensureFolder } from "../disk/files.ts";
import { joinParts } from "../objects/join-parts.ts";
import {
  hashObject,
  type GitObject,
  type ObjectReader,
  type ObjectType,
  type ObjectWriter,
  type Oid,
} from "../objects/object.ts";
import { linksOf } from "../objects/reachable.ts";
import type { PackCandidate } from "./compress.ts";
import type { ObjectFiles } from "./object-files.ts";

/** Reads the store too, but `has` only what came from elsewhere. */
type Arrived = ObjectReader & { has(oid: Oid): boolean };

const MOST_HELD_BYTES = 32 << 20;

/** Takes new versions of what is in a quarantine. Only those that prove to be needed ever leave. */
export class Rewriter implements ObjectWriter {
  readonly #disk: Disk;
  readonly #arrived: Arrived;
  readonly #spilled: ObjectFiles;
  readonly #written = new Set<Oid>();
  readonly #held = new Map<Oid, PackCandidate>();
  #heldBytes = 0;

  constructor(disk: Disk, arrived: Arrived, spilled: ObjectFiles) {
    this.#disk = disk;
    this.#arrived = arrived;
    this.#spilled = spilled;
  }

  read(oid: Oid): GitObject {
    return (
      this.#held.get(oid) ?? (this.#written.has(oid) ? this.#spilled : this.#arrived).read(oid)
    );
  }

  write(type: ObjectType, parts: Buffer | Buffer[]): Oid {
    const data = joinParts(parts);
    const oid = hashObject({ type, data });
    if (this.#written.has(oid)) return oid;
    this.#written.add(oid);
    this.#held.set(oid, { oid, type, data });
    this.#heldBytes += data.length;
    return oid;
  }

  /** Call it between writes to keep memory bounded. */
  spillIfFull(): Promise<void> | undefined {
    if (this.#heldBytes < MOST_HELD_BYTES) return undefined;
    ensureFolder(this.#disk, this.#spilled.packFolder);
    return this.#spilled.add([...this.#held.values()].reverse(), "bulk").then(() => {
      this.#held.clear();
      this.#heldBytes = 0;
    });
  }

  /** Makes durable, through `bulk`, what `tips` lead to among the new and the arrived. */
  async copyTo(bulk: BulkWriter, tips: Iterable<Oid>, signal?: AbortSignal): Promise<void> {
    const seen = new Set<Oid>();
    const stack = [...tips];
    for (let oid = stack.pop(); oid; oid = stack.pop()) {
      if (seen.has(oid) || !(this.#written.has(oid) || this.#arrived.has(oid))) continue;
      seen.add(oid);
      const object = this.read(oid);
      bulk.write(object.type, object.data);
      for (const link of linksOf(object)) stack.push(link);
      await bulk.flushIfFull();
      signal?.throwIfAborted();
    }
    await bulk.flush();
  }
}
