/** Loaded with `--require`, it writes the process's processor milliseconds to descriptor 3 at exit. */

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  process.getBuiltinModule("node:fs").writeSync(3, String((user + system) / 1000));
});
