import {
  damaged,
  readAs,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "../../store/objects/object.ts";
import { readTree } from "../../store/objects/tree.ts";
import type { LoggedEvent } from "../events.ts";
import { parseEvent } from "./entries.ts";

/** Large enough to deflate nearly as well as one file, small enough to rewrite for each turn. */
const CHUNK_BYTES = 128 << 10;
const FAN_OUT = 32;
/** Chunks are announced to the reader this many at a time, and at least as many ahead. */
const BATCH = 8;
/** Reading this many takes about as long as starting a thread. */
const WORTH_READING_AHEAD = 96;

/** Whether a chunk's events are wanted. One that is refused by its id alone is never read. */
export type ChunkFilter = (oid: Oid, read: () => Buffer) => boolean;

/** The settled part of a log: files of JSON lines, in seq order, in the tree of one commit. */
export class Chunks {
  readonly #reader: ObjectReader;
  readonly #tree: Oid | undefined;
  readonly #count: number;
  readonly #folders = new Map<Oid | undefined, Map<string, Oid>>();
  /** Finding a seq mostly ends on the chunk that is then read. */
  #last: { index: number; chunk: Buffer } | undefined;

  constructor(reader: ObjectReader, tree: Oid | undefined, count: number) {
    this.#reader = reader;
    this.#tree = tree;
    this.#count = count;
  }

  /** The events from `seq` on, oldest first. */
  *from(seq: number, filter?: ChunkFilter): Generator<LoggedEvent> {
    const first = this.#indexOf(seq);
    const isLong = !filter && this.#count - first >= WORTH_READING_AHEAD;
    for (let index = first; index < this.#count; index++) {
      // One who reads only a page never gets as far as the first batch.
      if (isLong && (index - first) % BATCH === BATCH - 1) this.#announce(index + BATCH);
      if (this.#passes(index, filter)) yield* eventsFrom(this.#read(index), seq);
    }
  }

  /** The events before `seq`, newest first. */
  *before(seq: number, filter?: ChunkFilter): Generator<LoggedEvent> {
    for (let index = Math.min(this.#indexOf(seq), this.#count - 1); index >= 0; index--) {
      if (!this.#passes(index, filter)) continue;
      for (const event of eventsBackwards(this.#read(index))) if (event.seq < seq) yield event;
    }
  }

  *newestFirst(): Generator<LoggedEvent> {
    for (let index = this.#count - 1; index >= 0; index--) {
      yield* eventsBackwards(this.#read(index));
    }
  }

  /** Each chunk, newest first. It is read only if that is asked for. */
  *files(): Generator<[oid: Oid, read: () => Buffer]> {
    for (let index = this.#count - 1; index >= 0; index--)
      yield [this.#oid(index), () => this.#read(index)];
  }

  /** Writes the chunks that adding `lines` changes or starts. A chunk grows until it is full. */
  append(
    writer: ObjectWriter,
    lines: readonly Buffer[],
  ): { files: [string, Oid][]; count: number } {
    const groups: { index: number; parts: Buffer[]; size: number }[] = [];
    if (this.#count > 0 && lines.length > 0) {
      const index = this.#count - 1;
      const last = this.#read(index);
      if (last.length < CHUNK_BYTES) {
        groups.push({ index, parts: [last], size: last.length });
      }
    }
    let count = this.#count;
    for (const line of lines) {
      let group = groups.at(-1);
      if (!group || group.size >= CHUNK_BYTES) {
        groups.push((group = { index: count++, parts: [], size: 0 }));
      }
      group.parts.push(line);
      group.size += line.length;
    }
    const files = groups.map(({ index, parts }): [string, Oid] => [
      pathOf(index).join("/"),
      writer.write("blob", parts),
    ]);
    return { files, count };
  }

  /** The chunk that holds `seq`. The search gallops back from the end, where most reads start. */
  #indexOf(seq: number): number {
    if (seq <= 1) return 0;
    let [low, high] = [this.#count - 1, this.#count];
    for (let step = 1; low > 0 && this.#firstSeq(low) > seq; step *= 2) {
      [low, high] = [Math.max(0, low - step), low];
    }
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.#firstSeq(middle) > seq) high = middle;
      else low = middle;
    }
    return Math.max(0, low);
  }

  #announce(start: number): void {
    const length = Math.min(BATCH, this.#count - start);
    try {
      this.#reader.expect?.(Array.from({ length }, (_, offset) => this.#oid(start + offset)));
    } catch {
      // The read that gets there reports the fault, after the events that come before it.
    }
  }

  #passes(index: number, filter: ChunkFilter | undefined): boolean {
    return !filter || filter(this.#oid(index), () => this.#read(index));
  }

  #firstSeq(index: number): number {
    const chunk = this.#read(index);
    return parseEvent(chunk.subarray(0, chunk.indexOf(0x0a))).seq;
  }

  #read(index: number): Buffer {
    if (this.#last?.index !== index)
      this.#last = { index, chunk: readAs(this.#reader, this.#oid(index), "blob") };
    return this.#last.chunk;
  }

  #oid(index: number): Oid {
    const path = pathOf(index);
    const oid = path.reduce((folder, name) => this.#list(folder).get(name), this.#tree);
    if (!oid) throw damaged(`a session lacks ${path.join("/")}`);
    return oid;
  }

  #list(folder: Oid | undefined): Map<string, Oid> {
    let entries = this.#folders.get(folder);
    if (!entries) {
      entries = new Map(readTree(this.#reader, folder).map(({ name, oid }) => [name, oid]));
      this.#folders.set(folder, entries);
    }
    return entries;
  }
}

/** Parses lines only as they are taken, and halves its way past those before `seq`. */
function* eventsFrom(chunk: Buffer, seq: number): Generator<LoggedEvent> {
  const lineAt = (start: number) => {
    const end = chunk.indexOf(0x0a, start) + 1 || chunk.length;
    return { end, event: parseEvent(chunk.toString("utf8", start, end)) };
  };
  let start = 0;
  for (let high = chunk.length, probe = 0; start < high; probe = (start + high) >> 1) {
    const lineStart = probe === 0 ? 0 : chunk.lastIndexOf(0x0a, probe - 1) + 1;
    const { end, event } = lineAt(lineStart);
    if (event.seq < seq) start = end;
    else high = lineStart;
  }
  while (start < chunk.length) {
    const { end, event } = lineAt(start);
    yield event;
    start = end;
  }
}

/** Newest first, each parsed only as it is taken. */
function* eventsBackwards(chunk: Buffer): Generator<LoggedEvent> {
  for (let end = chunk.length; end > 0;) {
    const start = end > 1 ? chunk.lastIndexOf(0x0a, end - 2) + 1 : 0;
    yield parseEvent(chunk.toString("utf8", start, end));
    end = start;
  }
}

function pathOf(index: number): string[] {
  const digits = (value: number) => String(Math.floor(value)).padStart(2, "0");
  const folder = index / FAN_OUT;
  return [
    "log",
    digits(folder / FAN_OUT),
    digits(folder % FAN_OUT),
    `${digits(index % FAN_OUT)}.jsonl`,
  ];
}
