import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** A line that matches: its number from 1, the line, and where in it the match starts. */
export type Hit = [number: number, line: string, column: number];

const THREAD = `
const { parentPort, workerData: { source, flags } } = require("node:worker_threads");
const pattern = new RegExp(source, flags);
parentPort.on("message", ({ texts, most }) => {
  parentPort.postMessage(texts.map((text) => {
    const hits = [];
    const lines = text.split(/\\r?\\n/);
    if (lines.at(-1) === "") lines.pop();
    for (let at = 0; at < lines.length && most > 0; at++) {
      const column = lines[at].search(pattern);
      if (column < 0) continue;
      hits.push([at + 1, lines[at], column]);
      most--;
    }
    return hits;
  }));
});`;

/** Matches on a thread of its own, as nothing else can stop an expression that backtracks for ever. */
export class Matcher {
  readonly #worker: Worker;

  constructor({ source, flags }: RegExp) {
    this.#worker = new Worker(THREAD, { eval: true, execArgv: [], workerData: { source, flags } });
    // A failure reaches whichever call is waiting.
    this.#worker.on("error", () => undefined);
  }

  /** The lines of each text that match, up to `most` in all. Calls must not overlap. */
  async find(texts: string[], most: number, signal: AbortSignal): Promise<Hit[][]> {
    this.#worker.postMessage({ texts, most });
    const [hits] = (await once(this.#worker, "message", { signal })) as [Hit[][]];
    return hits;
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
