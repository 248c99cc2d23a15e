/** The far end of a `Child`: it runs the exported functions that the parent asks for. */

import { setTimeout as sleep } from "node:timers/promises";

process.on("message", async ({ task, input }) => {
  const [module, name] = task.split("#");
  let reply;
  try {
    const exports = await import(`../${module}.js`);
    reply = { result: await exports[name](input) };
  } catch (error) {
    console.error(error);
    reply = { failure: error.message };
  }
  // Collect now, so that this process is quiet while another one is timed.
  globalThis.gc();
  await untilIdle();
  process.send(reply);
});

process.on("disconnect", () => process.exit());

/** The collector's threads go on sweeping and unmapping after `gc()` has returned. */
async function untilIdle() {
  for (let busyMicroseconds = Infinity; busyMicroseconds > 1000;) {
    const before = process.cpuUsage();
    await sleep(30);
    const { user, system } = process.cpuUsage(before);
    busyMicroseconds = user + system;
  }
}
