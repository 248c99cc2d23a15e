// Counts a process's changes to the disk, so that a fault can strike between any two of them.
// Import it before the library, which keeps some of these functions for itself.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const STEPS = "write writeFile fdatasync fsync rename link unlink rm rmdir mkdir".split(" ");
const { openSync, closeSync, writeSync } = fs;
const repackLocks = new Set();

export const tripwire = {
  /** Is called before each change. */
  onStep() {},
  /** Is told when a repack starts and ends, which is whenever a fold finds one due. */
  onRepack() {},
};

/** Tells the parent. The message is in the pipe when this returns, whatever happens next. */
export function tell(message) {
  const line = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let done = 0; done < line.length;) done += writeSync(3, line, done);
}

for (const step of STEPS) {
  const change = fs[`${step}Sync`];
  fs[`${step}Sync`] = (...args) => {
    tripwire.onStep();
    return change(...args);
  };
}
fs.openSync = (path, ...rest) => {
  const fd = openSync(path, ...rest);
  if (String(path).endsWith("/locks/repack")) {
    repackLocks.add(fd);
    tripwire.onRepack(true);
  }
  return fd;
};
fs.closeSync = (fd) => {
  if (repackLocks.delete(fd)) tripwire.onRepack(false);
  closeSync(fd);
};
syncBuiltinESMExports();
