import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ReverieError } from "../../base/errors.ts";
import type { Disk, DiskFile, LockMode } from "./disk.ts";
import { ensureFolder } from "./files.ts";

export interface LockOptions {
  mode?: LockMode;
  /** How long to wait before refusing with `BUSY`. */
  patienceMs?: number;
  /** Aborting it ends the wait, with its reason. */
  signal?: AbortSignal | undefined;
}

const DEFAULT_PATIENCE_MS = 30_000;
const LONGEST_PAUSE_MS = 8;

/**
 * Waits for the kernel's lock on `file`. It polls, because a blocking wait cannot be given up and
 * would occupy one of the four pool threads, which the holder may need in order to finish.
 */
export async function acquire(file: DiskFile, path: string, options: LockOptions): Promise<void> {
  const { mode = "exclusive", patienceMs = DEFAULT_PATIENCE_MS } = options;
  for (let waited = 0; !file.tryLock(mode);) {
    options.signal?.throwIfAborted();
    if (waited >= patienceMs) {
      throw new ReverieError("BUSY", `Another process has been holding ${path} for too long.`, {
        hint: "Look for a suspended reverie process; continue or end it, then try again.",
      });
    }
    const pause = 1 + Math.random() * Math.min(waited / 4, LONGEST_PAUSE_MS);
    await sleep(pause);
    waited += pause;
  }
}

/** Runs `work` under the lock on the dedicated file `path`, which is never removed or replaced. */
export async function withLock<T>(
  disk: Disk,
  path: string,
  work: () => T | Promise<T>,
  options: LockOptions = {},
): Promise<T> {
  ensureFolder(disk, dirname(path));
  // A shared lock needs no write access, so readers can take it on a read-only disk.
  const file = disk.open(path, options.mode === "shared" && disk.stat(path) ? "read" : "ensure");
  try {
    await acquire(file, path, options);
    return await work();
  } finally {
    file.close();
  }
}
