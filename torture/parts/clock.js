// Before each operation a worker's clock is set back, by a millisecond or by up to 400 days. Each new
// worker starts with the right time again, so the processes of one home disagree.
import assert from "node:assert/strict";
import { Crew } from "../crew/crew.js";
import { OPERATIONS } from "../crew/operations.js";

export async function run({ seed, quick, scratch }) {
  const crew = new Crew(scratch, 2, seed);
  for (let round = 0; round < (quick ? 1 : 3); round++) {
    await crew.inEverySeat((seat) => {
      const operations = quick ? crew.draw(4) : [...Object.keys(OPERATIONS), ...crew.draw(6)];
      crew.count("times that the clock was set back", operations.length);
      return crew.work(seat, { operations, clockFalls: true });
    });
  }
  await checkOrder(crew.site);
  await crew.check();
  return crew.counts;
}

/** What was done last counts as the latest, whatever its time. */
async function checkOrder(site) {
  const reverie = site.open({ clock: () => Date.now() - 20 * 365 * 86_400_000 });
  try {
    const session = await reverie.sessions.create();
    await session.record("What year is it?", [{ role: "assistant", content: "An early one." }]);
    assert.equal((await reverie.sessions.list()).items[0].id, session.id, "The list goes by time");
  } finally {
    await reverie.close();
  }
}
