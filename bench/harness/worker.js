/** The far end of a `Child`: it runs the exported functions that the parent asks for. */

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
  process.send(reply);
});

process.on("disconnect", () => process.exit());
