/**
 * Deflates on one other thread. Node's own pool would spread the jobs over four, each so lightly
 * used that the kernel tends to run it on the caller's core, in the caller's way.
 */

import type { Worker } from "node:worker_threads";

/** Given as text, so that it needs no file of its own in any bundle. It answers in order. */
const PROGRAM = `
  const { parentPort } = require("node:worker_threads");
  const { deflateSync } = require("node:zlib");
  parentPort.on("message", (data) => {
    const deflated = new Uint8Array(deflateSync(data, { chunkSize: data.length }));
    parentPort.postMessage(deflated, [deflated.buffer]);
  });`;
const IDLE_MS = 2000;

class DeflateThread {
  readonly #worker: Worker;
  readonly #waiting: ((deflated: Buffer | undefined) => void)[] = [];
  #idleTimer: NodeJS.Timeout | undefined;

  constructor() {
    const threads = process.getBuiltinModule("node:worker_threads");
    this.#worker = new threads.Worker(PROGRAM, { eval: true, execArgv: [], env: {} });
    this.#worker.on("error", () => this.#stop());
    this.#worker.on("message", ({ buffer }: Uint8Array) => {
      this.#waiting.shift()?.(Buffer.from(buffer));
      if (this.#waiting.length > 0) return;
      this.#worker.unref();
      this.#idleTimer = setTimeout(() => this.#stop(), IDLE_MS).unref();
    });
  }

  deflate(data: Buffer): Promise<Buffer | undefined> {
    clearTimeout(this.#idleTimer);
    this.#worker.ref();
    const copy = new Uint8Array(data);
    this.#worker.postMessage(copy, [copy.buffer]);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #stop(): void {
    if (thread === this) thread = undefined;
    for (const resolve of this.#waiting.splice(0)) resolve(undefined);
    void this.#worker.terminate();
  }
}

let thread: DeflateThread | undefined;

/** Gives `undefined` if no thread can be had, which leaves the work to the caller. */
export async function deflateInThread(data: Buffer): Promise<Buffer | undefined> {
  try {
    return await (thread ??= new DeflateThread()).deflate(data);
  } catch {
    return undefined;
  }
}
