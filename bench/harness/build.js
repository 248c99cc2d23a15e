/** The build of reverie that is measured. */

import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "../..");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** The file that an installed `reverie` runs. */
export const COMMAND = join(root, manifest.bin.reverie);

/** The entry points name their chunks by content, so they stand for the whole build. */
export function buildId() {
  const entryPoints = [COMMAND, join(root, manifest.exports["."].default)];
  return hash("sha1", Buffer.concat(entryPoints.map((file) => readFileSync(file))));
}
