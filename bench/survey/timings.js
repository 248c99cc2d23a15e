import { readdirSync, readFileSync } from "node:fs";
import { stopwatch } from "../harness/stopwatch.js";

const MS_PER_TICK = 10;

/** What one interface took on one store: for each piece of work, a `{ ms, cpu }` from each round. */
export class Timings extends Map {
  add(work, sample) {
    this.set(work, [...(this.get(work) ?? []), sample]);
  }

  /** Times `act`, with the processor time that the process `pid` uses meanwhile. */
  async of(work, pid, act) {
    const before = processorTime(pid);
    const elapsed = stopwatch();
    const result = await act();
    const ms = elapsed();
    const after = processorTime(pid);
    // Only the ticks count threads that have ended, and they are too coarse for short work.
    const cpu = Math.max(after.exact - before.exact, after.ticks - before.ticks - 2 * MS_PER_TICK);
    this.add(work, { ms, cpu: Math.max(cpu, 0) });
    return result;
  }

  /** Throws unless each of `existing` is what some work `isFor`, or has a reason in `untimed`. */
  requireAll(existing, isFor, untimed = {}) {
    if (existing.length === 0) throw new Error("The survey found nothing that it should time.");
    const isTimed = (name) => [...this.keys()].some((work) => isFor(name, work));
    const left = existing.filter((name) => !isTimed(name) && !(name in untimed));
    if (left.length > 0) throw new Error(`The survey does not time ${left.join(", ")}.`);
  }
}

/** A word in capitals stands for its value in `names`. */
export function filledIn(text, names) {
  return text.replace(/\b[A-Z]{3,}\b/g, (name) => {
    if (names[name] === undefined) throw new Error(`${name} has no value in "${text}".`);
    return names[name];
  });
}

/** In milliseconds, from proc(5). */
function processorTime(pid) {
  if (pid === process.pid) {
    const { user, system } = process.cpuUsage();
    return { exact: (user + system) / 1000, ticks: 0 };
  }
  let exact = 0;
  for (const thread of readdirSync(`/proc/${pid}/task`)) {
    try {
      exact += parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8")) / 1e6;
    } catch (error) {
      if (error.code !== "ENOENT" && error.code !== "ESRCH") throw error;
    }
  }
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return { exact, ticks: (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK };
}
