/** Parts of reverie that the library does not export, bundled as the library itself is. */

import { join } from "node:path";
import { bundleLibrary } from "../../scripts/bundle.js";

const root = join(import.meta.dirname, "../..");

/** Inside the package, where its addons can be found, and outside what is published. */
export const INTERNALS = join(root, "bench/dist/internals.js");

export async function bundleInternals() {
  const contents = `export { Store } from "./src/store/store.ts";
    export { Workspace } from "./src/workspace/workspace.ts";`;
  await bundleLibrary({
    stdin: { contents, resolveDir: root },
    splitting: false,
    outfile: INTERNALS,
  });
}
