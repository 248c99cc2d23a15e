// kill -9, again and again, among processes that work on one home.
import assert from "node:assert/strict";
import { Crew } from "../crew/crew.js";

/** A kill by the clock comes up to this long after a change to the disk. */
const LONGEST_DELAY_MS = 20;

export async function run({ seed, quick, scratch, log }) {
  const [seats, kills] = quick ? [4, 12] : [8, 1000];
  const crew = new Crew(scratch, seats, seed);
  const landed = [];

  const plans = Array.from({ length: kills }, () => {
    const [kind, ...operations] = crew.draw(2);
    // Half die just before a change to the disk, and half wherever a timer finds them.
    const delay = crew.random.pick([undefined, crew.random.next() * LONGEST_DELAY_MS]);
    const signal = delay === undefined ? "SIGKILL" : undefined;
    return { operations, delay, trap: { ...crew.trapIn(kind), signal, isFatal: true } };
  });
  await crew.inEverySeat(async (seat, failure) => {
    for (let turn = seat; turn < kills && !failure.aborted; turn += seats) {
      const { delay, ...plan } = plans[turn];
      const strike = (child) => setTimeout(() => child.kill("SIGKILL"), delay);
      landed.push(await crew.work(seat, plan, plan.trap.signal ? undefined : strike));
      if (landed.length % 100 === 0) log(`${landed.length} kills`);
    }
  });

  // The last to be killed need successors too. Then nothing may stand in the way of any work.
  await crew.inEverySeat((seat) => crew.work(seat, {}));
  await crew.check();
  const refusals = crew.counts["operations refused as busy"];
  await crew.work(0, { operations: ["rewind", "dream", "import", "sync", "search", "gc"] });
  assert.equal(crew.counts["operations refused as busy"], refusals, "A lock was left behind");

  for (const doing of landed.sort()) crew.count(`kills during: ${doing}`);
  return { kills: landed.length, ...crew.counts };
}
