import * as fs from "node:fs";
import { dirname, join } from "node:path";

/** Makes `folder` empty, or a copy of `source`, with nothing left for a timed sync to write out. */
export function resetFolder(folder, source) {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  if (source) fs.cpSync(source, folder, { recursive: true, preserveTimestamps: true });
  syncFolder(folder);
  return folder;
}

export function syncFolder(folder) {
  for (const path of [...pathsIn(folder), folder, dirname(folder)]) {
    const descriptor = fs.openSync(path, "r");
    fs.fsyncSync(descriptor);
    fs.closeSync(descriptor);
  }
}

/** `bytes` adds up the lengths of all files; `allocated` is what `du` would say. */
export function measureFolder(folder) {
  const size = { bytes: 0, allocated: 0, packs: 0 };
  for (const path of pathsIn(folder)) {
    const stats = fs.statSync(path);
    size.allocated += stats.blocks * 512;
    if (stats.isFile()) size.bytes += stats.size;
    if (path.endsWith(".pack")) size.packs++;
  }
  return size;
}

function pathsIn(folder) {
  return fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
}
