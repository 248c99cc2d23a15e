/**
 * Inflates and verifies objects on another thread before they are asked for. The reader never
 * waits for it: an object that is late or faulty is read in the plain way, which says what is wrong.
 */

import type { MessagePort, Worker } from "node:worker_threads";
import type { GitObject, ObjectType, Oid } from "../objects/object.ts";

export interface InflateJob {
  readonly oid: Oid;
  readonly type: ObjectType;
  readonly size: number;
  /** Whatever follows the end of the stream is ignored. */
  readonly deflated: Buffer;
}

interface Answer {
  readonly oid: Oid;
  readonly type: ObjectType;
  readonly data: Uint8Array;
}

/** Given as text, so that it needs no file of its own in any bundle. */
const PROGRAM = `
  const { port, reached } = require("node:worker_threads").workerData;
  const { createHash } = require("node:crypto");
  const { inflateSync } = require("node:zlib");
  port.on("message", (jobs) => {
    for (const { ticket, oid, type, size, deflated } of jobs) {
      if (ticket <= Atomics.load(reached, 0)) continue;
      try {
        const data = inflateSync(deflated, { chunkSize: size + 1, maxOutputLength: size });
        const hash = createHash("sha1").update(type + " " + data.length + "\\0").update(data);
        if (hash.digest("hex") === oid) port.postMessage({ oid, type, data }, [data.buffer]);
      } catch {
        // The reader meets the same fault, and reports it.
      }
    }
  });`;
const IDLE_MS = 2000;
/** Room for the input of some dozens of jobs. */
const RING_BYTES = 2 << 20;
/** A reader that stops early leaves some behind. Beyond this many, the oldest are forgotten. */
const MOST_EXPECTED = 64;

/** One store's other thread. It ends when idle, and keeps no process alive. */
export class ReadAhead {
  readonly #expected = new Map<Oid, { ticket: number; object?: GitObject }>();
  /** The ticket of the object that was asked for last. The thread skips those up to it. */
  readonly #reached = new Int32Array(new SharedArrayBuffer(4));
  /** Copies of the input would pile up over there, where little else calls for a collection. */
  readonly #ring = new Uint8Array(new SharedArrayBuffer(RING_BYTES));
  readonly #threads = process.getBuiltinModule("node:worker_threads");
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #idleTimer: NodeJS.Timeout;
  #tickets = 0;
  #ringEnd = 0;

  /** Gives `undefined` if there is no other core, or no thread can be had. */
  static start(onIdle: () => void): ReadAhead | undefined {
    if (process.getBuiltinModule("node:os").availableParallelism() < 2) return undefined;
    try {
      return new ReadAhead(onIdle);
    } catch {
      return undefined;
    }
  }

  private constructor(onIdle: () => void) {
    const { port1, port2 } = new this.#threads.MessageChannel();
    this.#port = port1;
    this.#worker = new this.#threads.Worker(PROGRAM, {
      eval: true,
      execArgv: [],
      env: {},
      workerData: { port: port2, reached: this.#reached },
      transferList: [port2],
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    });
    // Without answers, everything is read in the plain way.
    this.#worker.on("error", () => {}).unref();
    this.#idleTimer = setTimeout(onIdle, IDLE_MS).unref();
  }

  /** Starts on `jobs`, which will be asked for in this order. */
  expect(jobs: readonly InflateJob[]): void {
    this.#idleTimer.refresh();
    const numbered = jobs.map(({ deflated, ...job }) => ({
      ...job,
      deflated: this.#shared(deflated),
      ticket: ++this.#tickets,
    }));
    this.#port.postMessage(numbered);
    for (const { oid, ticket } of numbered) this.#expected.set(oid, { ticket });
    if (this.#expected.size <= MOST_EXPECTED) return;
    for (const oid of [...this.#expected.keys()].slice(0, -MOST_EXPECTED))
      this.#expected.delete(oid);
    while (this.#receive());
  }

  /** The object, checked against its id, if it was expected and is ready. */
  take(oid: Oid): GitObject | undefined {
    const expected = this.#expected.get(oid);
    if (!expected) return undefined;
    // An answer that is received early grows old on the heap, and is then freed late.
    while (!expected.object && this.#receive());
    this.#expected.delete(oid);
    // A thread that has fallen behind would be late with the next one too.
    Atomics.store(this.#reached, 0, expected.ticket + (expected.object ? 0 : 1));
    return expected.object;
  }

  stop(): void {
    clearTimeout(this.#idleTimer);
    this.#port.close();
    void this.#worker.terminate();
  }

  /** A job whose input is overwritten too early fails the check of its id, like any faulty one. */
  #shared(input: Buffer): Uint8Array {
    const start = this.#ringEnd + input.length <= RING_BYTES ? this.#ringEnd : 0;
    this.#ring.set(input, start);
    return this.#ring.subarray(start, (this.#ringEnd = start + input.length));
  }

  /** Takes in one answer, and says whether there was any. */
  #receive(): boolean {
    const next = this.#threads.receiveMessageOnPort(this.#port);
    if (!next) return false;
    const { oid, type, data } = next.message as Answer;
    const expected = this.#expected.get(oid);
    if (expected)
      expected.object = { type, data: Buffer.from(data.buffer, data.byteOffset, data.length) };
    return true;
  }
}
