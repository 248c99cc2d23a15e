import type { BlobPacker } from "../../store/blob-packer.ts";
import type { Draft } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";

/** Every process that opens the store reads the whole journal, so more than this goes past it. */
const JOURNAL_BYTES = 2 << 20;
/** About what an object costs there beside its data. */
const OVERHEAD_BYTES = 256;

/** Takes the new objects of one scan into the store: a few by the journal, and many as packs. */
export class Intake {
  readonly #store: Store;
  readonly #blobs = new Map<Oid, Buffer>();
  readonly #trees: Buffer[] = [];
  #bytes = 0;
  #packer: BlobPacker | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** `data` may be overwritten once this has resolved. */
  async addBlob(oid: Oid, data: Buffer): Promise<void> {
    this.#bytes += data.length + OVERHEAD_BYTES;
    if (this.#bytes <= JOURNAL_BYTES) this.#blobs.set(oid, Buffer.from(data));
    else await (this.#packer ?? (await this.#startPacking())).add(oid, data);
  }

  /** Add it after all that it names. */
  addTree(data: Buffer): void {
    this.#bytes += data.length + OVERHEAD_BYTES;
    this.#trees.push(data);
  }

  /** Makes everything durable, by the end of a transaction in which `refer` points a ref at it. */
  async commit<T>(refer: (draft: Draft) => T): Promise<T> {
    if (this.#bytes > JOURNAL_BYTES) {
      await (this.#packer ?? (await this.#startPacking())).flush();
      const bulk = this.#store.bulk();
      for (const tree of this.#trees.splice(0)) {
        bulk.write("tree", tree);
        await bulk.flushIfFull();
      }
      await bulk.flush();
    }
    return this.#store.transact((draft) => {
      for (const blob of this.#blobs.values()) draft.write("blob", blob);
      for (const tree of this.#trees) draft.write("tree", tree);
      return refer(draft);
    });
  }

  async #startPacking(): Promise<BlobPacker> {
    this.#packer = this.#store.blobPacker();
    for (const [oid, data] of this.#blobs) await this.#packer.add(oid, data);
    this.#blobs.clear();
    return this.#packer;
  }
}
