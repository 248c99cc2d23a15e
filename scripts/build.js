// Bundles the library and the command line into dist/. What only some calls need is imported
// dynamically in the source, and so lands in chunks that the others never load.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build, transform } from "esbuild";
import { bundleLibrary, shared } from "./bundle.js";
import { seal } from "./bytecode.cjs";

const MAIN = "dist/cli/main.js";

function buildLibrary() {
  return bundleLibrary({
    entryPoints: ["src/index.ts"],
    outdir: "dist",
    chunkNames: "library/[name]-[hash]",
  });
}

/**
 * esbuild splits only ES modules, so each chunk is then made into a function for the launcher. The
 * chunks that every start needs share one file, since each file costs more to open than to run.
 */
async function buildCommandLine() {
  const { outputFiles, metafile } = await build({
    ...shared,
    entryPoints: ["src/cli/main.ts"],
    outdir: "dist/cli",
    write: false,
    metafile: true,
  });
  const atStart = new Set([MAIN]);
  for (const chunk of atStart) {
    for (const { path, kind, external } of metafile.outputs[chunk].imports)
      if (kind === "import-statement" && !external) atStart.add(path);
  }

  const files = new Map();
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: "cjs",
      target: shared.target,
      supported: { "dynamic-import": false },
      minifyWhitespace: true,
    });
    const chunk = `dist/cli/${basename(path)}`;
    const file = atStart.has(chunk) ? MAIN : chunk;
    const entry = `"./${basename(path)}"(module, exports, require, __dirname) {"use strict";${code}\n},`;
    files.set(file, (files.get(file) ?? "") + entry);
  }
  mkdirSync("dist/cli", { recursive: true });
  for (const [file, entries] of files) {
    const source = `({${entries}})`;
    writeFileSync(file, source);
    writeFileSync(`${file}.bytecode`, seal(source, bytecodeOf(source)));
  }
  copyFileSync("scripts/launcher.cjs", "dist/reverie.cjs");
  copyFileSync("scripts/bytecode.cjs", "dist/bytecode.cjs");
}

/** With every function compiled, not only those that V8 would compile before they are called. */
function bytecodeOf(source) {
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  // Bytecode is accepted only under the flags that it was saved under.
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

for (const folder of ["dist/library", "dist/cli"]) rmSync(folder, { recursive: true, force: true });
await Promise.all([buildLibrary(), buildCommandLine()]);
