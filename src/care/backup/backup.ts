import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { explainSystemError, ReverieError } from "../../base/errors.ts";
import type { Holdings } from "../../purge/holdings.ts";
import { isWithin } from "../../workspace/paths.ts";
import { writeBackupFile } from "./backup-file.ts";
import { bundleHeader } from "./bundle.ts";
import { backedUp, contentsOf, type BackupContents } from "./contents.ts";

export interface BackupOptions {
  /** They hold files byte for byte, credentials included. */
  checkpoints?: boolean | undefined;
  /** Replaces a file that is there. */
  force?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** Counts objects. */
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}

export interface BackupReport extends BackupContents {
  file: string;
  bytes: number;
}

/** Writes the store as it is at one moment to a git bundle, while others go on writing. */
export async function backup(
  { store, cwd }: Holdings,
  path: string,
  { checkpoints = false, force = false, signal, onProgress }: BackupOptions,
): Promise<BackupReport> {
  const file = resolve(cwd, path);
  if (!store.exists) {
    throw new ReverieError("NOT_FOUND", `There is no store at ${store.gitDir} to back up.`, {
      hint: "It is made by the first session, note or import.",
    });
  }
  try {
    checkPlace(file, store.gitDir, force);
  } catch (error) {
    throw explainSystemError(error, file);
  }

  const write = async () => {
    const refs = backedUp(store.snapshot().list("refs/"), checkpoints);
    const header = bundleHeader(refs);
    let bytes = header.length;
    const pack = store.packOf({
      tips: refs.values(),
      signal,
      onProgress: ({ objects, total }) => onProgress?.({ done: objects, total }),
    });
    async function* bundle() {
      yield header;
      for await (const chunk of pack) {
        bytes += chunk.length;
        yield chunk;
      }
    }
    // The wait for a sweep may have been long.
    checkPlace(file, store.gitDir, force);
    await writeBackupFile(file, bundle());
    return { file, bytes, ...contentsOf(refs) };
  };
  return store.withoutSweep(write, signal);
}

function checkPlace(file: string, gitDir: string, force: boolean): void {
  const folder = dirname(file);
  if (!existsSync(folder)) return;
  if (isWithin(realpathSync(folder), realpathSync(gitDir))) {
    throw new ReverieError("UNSAFE", `${file} is inside the store that it would back up.`, {
      hint: "Choose another place, best on another disk.",
    });
  }
  if (!force && lstatSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new ReverieError("UNSAFE", `${file} is there already, so it was not replaced.`, {
      hint: "Name a new file, or add --force.",
    });
  }
}
