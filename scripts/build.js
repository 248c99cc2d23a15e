// Bundles the library and the command line into dist/. What only some calls need is imported
// dynamically in the source, and so lands in chunks that the others never load.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build, transform } from "esbuild";

const shared = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  outdir: "dist",
  write: false,
  logLevel: "warning",
  // These two find their compiled addons beside themselves.
  external: ["fs-native-extensions"],
  plugins: [
    {
      name: "leave LevelDB's addon in place",
      setup(bundler) {
        bundler.onResolve({ filter: /^\.\/binding$/ }, ({ importer }) =>
          importer.includes("classic-level")
            ? { path: "classic-level/binding.js", external: true }
            : undefined,
        );
      },
    },
  ],
};

const library = await build({
  ...shared,
  entryPoints: { index: "src/index.ts" },
  chunkNames: "library/[name]-[hash]",
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
});

// Node starts CommonJS sooner than ES modules, but esbuild splits only the latter. So the command
// line is split first and converted afterwards.
const cli = await build({
  ...shared,
  entryPoints: { reverie: "src/cli/main.ts" },
  chunkNames: "cli/[name]-[hash]",
  outExtension: { ".js": ".cjs" },
});
const converted = cli.outputFiles.map(async ({ path, text }) => {
  const options = { format: "cjs", target: shared.target, supported: { "dynamic-import": false } };
  return { path, text: (await transform(text, { ...options, minifyWhitespace: true })).code };
});

const files = [...library.outputFiles, ...(await Promise.all(converted))];
for (const folder of ["library", "cli"])
  rmSync(join("dist", folder), { recursive: true, force: true });
for (const { path, text } of files) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}
