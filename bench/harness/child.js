import { fork } from "node:child_process";
import { totalmem } from "node:os";

const WORKER = new URL("worker.js", import.meta.url);
const HEAP_LIMIT_MB = Math.floor(totalmem() / 2 / 2 ** 20);

const running = new Set();

/** A process of its own for one side's work, so that no side inherits another's heap. */
export class Child {
  #process;
  #exited;

  /** `home` becomes `HOME`, which is all there is in the child's environment. */
  constructor(home) {
    this.#process = fork(WORKER, {
      env: { HOME: home },
      execArgv: ["--expose-gc", `--max-old-space-size=${HEAP_LIMIT_MB}`],
    });
    running.add(this);
    this.#exited = new Promise((resolve) => {
      this.#process.once("exit", (status, signal) => resolve(signal ?? `status ${status}`));
    });
  }

  /** Calls `task`, which is written `module#export`. Calls must not overlap. */
  async call(task, input, patienceSeconds) {
    let timer;
    const { result, failure } = await new Promise((resolve) => {
      this.#process.once("message", resolve).send({ task, input });
      this.#exited.then((how) => resolve({ failure: `its process ended with ${how}` }));
      if (patienceSeconds === undefined) return;
      const late = { failure: `it took over ${patienceSeconds} s` };
      timer = setTimeout(resolve, patienceSeconds * 1000, late);
    });
    clearTimeout(timer);
    if (failure !== undefined) throw new Error(`${task} failed: ${failure}`);
    return result;
  }

  async stop() {
    this.#process.kill("SIGKILL");
    await this.#exited;
    running.delete(this);
  }
}

export function stopChildren() {
  return Promise.all([...running].map((child) => child.stop()));
}

export async function callOnce(home, task, input) {
  const child = new Child(home);
  try {
    return await child.call(task, input);
  } finally {
    await child.stop();
  }
}
