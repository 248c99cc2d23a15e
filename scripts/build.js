// Bundles the command line and the library into dist/. What only some commands need is imported
// dynamically in the source, and so lands in chunks that the others never load.
import { existsSync } from "node:fs";
import { build } from "esbuild";

await build({
  entryPoints: existsSync("src/cli/main.ts")
    ? { cli: "src/cli/main.ts", index: "src/index.ts" }
    : { index: "src/index.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: ["level", "fs-native-extensions"],
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
