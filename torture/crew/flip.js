import { closeSync, openSync, readSync, writeSync } from "node:fs";

/** In place, so that a process that has the file open sees it. */
export function flipBit(path, position, random) {
  const [fd, byte] = [openSync(path, "r+"), Buffer.alloc(1)];
  try {
    readSync(fd, byte, 0, 1, position);
    byte[0] ^= 1 << random.between(0, 7);
    writeSync(fd, byte, 0, 1, position);
  } finally {
    closeSync(fd);
  }
}
