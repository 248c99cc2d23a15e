/**
 * Nearly all of a rescan is `lstat`. So while the walk goes forwards, another thread goes backwards
 * through the paths of an earlier scan, until the two meet. The walk never waits for that thread:
 * whatever it has not answered, for any reason, the walk asks for itself.
 */

import type { Worker } from "node:worker_threads";
import { onDisk, type RawPath } from "../paths.ts";
import type { Seen, Status } from "./seen.ts";

/** Fewer paths are done before a thread has started. */
const WORTH_A_THREAD_PATHS = 4000;
const SMALL_HEAP = { maxYoungGenerationSizeMb: 4 };
const IDLE_MS = 60_000;
/** The walk has passed the row at `WALKED`, and all rows from that at `ANSWERED` on are filled in. */
const [WALKED, ANSWERED] = [0, 1];
const FIELDS = 5;

/** Given as text, so that it needs no file of its own in any bundle. */
const PROGRAM = `
  const { lstatSync } = require("node:fs");
  const { parentPort, workerData } = require("node:worker_threads");
  const files = workerData.split("\\0");
  parentPort.on("message", ({ progress, statuses }) => {
    for (let row = files.length - 1; row > Atomics.load(progress, ${WALKED}); row--) {
      try {
        const stats = files[row] && lstatSync(files[row], { throwIfNoEntry: false });
        if (stats) {
          const { mode, size, ino, mtimeMs, ctimeMs } = stats;
          statuses.set([mode, size, ino, mtimeMs, ctimeMs], row * ${FIELDS});
        }
      } catch {}
      Atomics.store(progress, ${ANSWERED}, row);
    }
  });`;

/** The status of a folder's `row`th child, which is called `name`, if that has been taken. */
export type Answers = (row: number, name: RawPath) => Status | undefined;

/** One trip. Every status that it gives was taken after it began. */
export interface Trip {
  entering(folder: RawPath): Answers;
  end(): void;
}

/** For one workspace. It keeps no process alive, and lets go of its thread when that is idle. */
export class Scout {
  readonly #root: string;
  readonly #folders = new Map<RawPath, { firstRow: number; children: readonly Seen[] }>();
  #rows = 0;
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(root: string) {
    this.#root = root;
  }

  /** Sends the thread through the paths in `top`, or in an earlier scan that is much like it. */
  send(top: Seen): Trip | undefined {
    if (!this.#worker) this.#start(top);
    const worker = this.#worker;
    if (!worker) return undefined;
    this.#idleTimer?.refresh();

    const rows = this.#rows;
    const progress = new Int32Array(new SharedArrayBuffer(8));
    const statuses = new Float64Array(new SharedArrayBuffer(rows * FIELDS * 8));
    progress[ANSWERED] = rows;
    worker.postMessage({ progress, statuses });

    const statusAt = (row: number): Status | undefined => {
      if (row < Atomics.load(progress, ANSWERED)) return undefined;
      const field = (column: number) => statuses[row * FIELDS + column] ?? 0;
      if (field(0) === 0) return undefined;
      return {
        mode: field(0),
        size: field(1),
        ino: field(2),
        mtimeMs: field(3),
        ctimeMs: field(4),
      };
    };
    let strangers = 0;
    return {
      entering: (folder) => {
        // Another walk may have replaced the thread, and with it the meaning of each row.
        const known = this.#worker === worker ? this.#folders.get(folder) : undefined;
        if (known) Atomics.store(progress, WALKED, known.firstRow);
        return (row, name) => {
          if (known?.children[row]?.name === name) return statusAt(known.firstRow + row);
          strangers++;
          return undefined;
        };
      },
      end: () => {
        Atomics.store(progress, WALKED, rows);
        if (strangers > rows / 4) this.#stop(worker);
      },
    };
  }

  #start(top: Seen): void {
    const files: string[] = [];
    const add = (folder: RawPath, children: readonly Seen[]) => {
      const prefix = folder && `${folder}/`;
      this.#folders.set(folder, { firstRow: files.length, children });
      for (const { name } of children) {
        const file = onDisk(this.#root, prefix + name);
        files.push(typeof file === "string" ? file : "");
      }
      for (const { name, inside } of children) if (inside) add(prefix + name, inside.children);
    };
    this.#folders.clear();
    add("", top.inside?.children ?? []);
    this.#rows = files.length;
    if (files.length < WORTH_A_THREAD_PATHS) return;

    try {
      const { Worker } = process.getBuiltinModule("node:worker_threads");
      const options = { eval: true, execArgv: [], env: {}, workerData: files.join("\0") };
      const worker = new Worker(PROGRAM, { ...options, resourceLimits: SMALL_HEAP });
      worker.on("error", () => this.#stop(worker)).unref();
      this.#idleTimer = setTimeout(() => this.#stop(worker), IDLE_MS).unref();
      this.#worker = worker;
    } catch {
      // No thread can be had, so the walk does it all.
    }
  }

  #stop(worker: Worker): void {
    void worker.terminate();
    if (this.#worker !== worker) return;
    clearTimeout(this.#idleTimer);
    this.#worker = undefined;
  }
}
