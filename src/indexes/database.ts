import { mkdir, rm } from "node:fs/promises";
import type { AbstractLevel } from "abstract-level";
import { ReverieError } from "../base/errors.ts";
import type { Store } from "../store/store.ts";
import { intactSeal, writeSeal, type SealOptions } from "./seal.ts";

type Level = AbstractLevel<string | Buffer | Uint8Array>;

/** LevelDB admits one process. Past this wait, building the answer without it is the better bet. */
const PATIENCE_MS = 3000;
const PAGE_ROWS = 250;
/** After a write this large, compacting now spares the next process from replaying it. */
const COMPACT_AFTER_ROWS = 500;
/** Sorts after every key. */
const LAST_CHARACTER = "\u{10ffff}";
const AS_BYTES = { valueEncoding: "buffer" };

/** Thrown on finding that a database contradicts itself. It is then rebuilt. */
export class IndexDamage extends Error {}

/** Sorted rows, each of JSON, of bytes, or an array of 32-bit numbers in this machine's byte order. */
export class Table {
  rowsWritten = 0;
  /** What is written to it is gone by the next question. */
  readonly isInMemory: boolean;
  readonly #level: Level;

  /** @internal */
  constructor(level: Level, { isInMemory = false } = {}) {
    this.isInMemory = isInMemory;
    this.#level = level;
  }

  async getMany<T>(keys: string[]): Promise<(T | undefined)[]> {
    const values = await this.#level.getMany(keys);
    return values.map((value) => (value === undefined ? undefined : (JSON.parse(value) as T)));
  }

  getBytes(keys: string[]): Promise<(Buffer | undefined)[]> {
    return this.#level.getMany<string, Buffer>(keys, AS_BYTES);
  }

  /** Rows that were written as a `Uint32Array`, with nothing to parse. A missing one is empty. */
  async getArrays(keys: string[]): Promise<Uint32Array[]> {
    const values = await this.getBytes(keys);
    return values.map((bytes) =>
      bytes ? new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4) : new Uint32Array(),
    );
  }

  /** The values of the rows whose keys start with `prefix`, a page at a time. */
  async *scan<T>(prefix: string, firstPageRows = PAGE_ROWS): AsyncGenerator<T[]> {
    const range = { gte: prefix, lt: prefix + LAST_CHARACTER, highWaterMarkBytes: 1 << 20 };
    const iterator = this.#level.values(range);
    try {
      let page = await iterator.nextv(Math.min(firstPageRows, PAGE_ROWS));
      while (page.length > 0) {
        // LevelDB reads the next page on another thread while this one is parsed.
        const next = iterator.nextv(Math.min(page.length * 2, PAGE_ROWS));
        next.catch(() => undefined);
        yield JSON.parse(`[${page.join()}]`) as T[];
        page = await next;
      }
    } finally {
      await iterator.close();
    }
  }

  /** Writes all of `rows` or none. `undefined` deletes a row. */
  async write(rows: ReadonlyMap<string, unknown>): Promise<void> {
    const batch = this.#level.batch();
    for (const [key, value] of rows) {
      if (value === undefined) batch.del(key);
      else if (ArrayBuffer.isView(value))
        batch.put(key, Buffer.from(value.buffer, value.byteOffset, value.byteLength), AS_BYTES);
      else batch.put(key, JSON.stringify(value));
    }
    await batch.write();
    this.rowsWritten += rows.size;
  }

  /** Has LevelDB tidy the rows from `first` to `last` now. That also writes out what is in memory. */
  async compact(first: string, last = LAST_CHARACTER): Promise<void> {
    await (this.#level as Compactable).compactRange?.(first, last);
  }
}

/**
 * Runs `work` on the database in `folder`, which is open only for that long. A damaged database is
 * deleted and `work` starts again on an empty one. If the disk or another process stands in the
 * way, `work` runs on an empty database in memory. So `work` must bring any table up to date.
 */
export async function withTable<T>(
  store: Store,
  name: string,
  folder: string,
  work: (table: Table) => Promise<T>,
  { patienceMs = PATIENCE_MS, ...options }: SealOptions & { patienceMs?: number } = {},
): Promise<T> {
  // What the store itself refuses would be refused whichever database asked.
  const attempt = async (run: () => Promise<T>) => {
    try {
      return { value: await run() };
    } catch (error) {
      if (error instanceof ReverieError) return { refusal: error };
      throw error;
    }
  };
  const onDisk = () =>
    attempt(() => withLevel(folder, work, options)).catch(async () => {
      await rm(folder, { recursive: true, force: true });
      return attempt(() => withLevel(folder, work, options));
    });

  const outcome = await store.withLock(name, onDisk, { patienceMs }).catch(() => undefined);
  if (outcome?.refusal) throw outcome.refusal;
  if (outcome) return outcome.value;

  const { MemoryLevel } = (await import("memory-level")).default;
  const memory = new MemoryLevel();
  await memory.open();
  return work(new Table(memory, { isInMemory: true }));
}

async function withLevel<T>(
  folder: string,
  work: (table: Table) => Promise<T>,
  options: SealOptions,
): Promise<T> {
  const { Level } = (await import("level")).default;
  const seal = intactSeal(folder, options);
  if (!seal) {
    await rm(folder, { recursive: true, force: true });
    // LevelDB would make it readable by everyone.
    await mkdir(folder, { recursive: true, mode: 0o700 });
  }
  const level = new Level(folder, { createIfMissing: !seal });
  await level.open();
  try {
    const table = new Table(level);
    const value = await work(table);
    if (table.rowsWritten > COMPACT_AFTER_ROWS) await table.compact("", "!");
    return value;
  } finally {
    await level.close();
    writeSeal(folder, seal, options);
  }
}

/** On Node, `level` is classic-level. A database in memory has nothing to compact. */
interface Compactable {
  compactRange?(start: string, end: string): Promise<void>;
}
