// Bundles the library and the command line into dist/. What only some calls need is imported
// dynamically in the source, and so lands in chunks that the others never load.
import { copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { bundleLibrary, shared } from "./bundle.js";
import { asFunctionBody, fused } from "./chunks.js";
import { licensesOf } from "./licenses.js";
import { precompile } from "./precompile.cjs";
import { buildWebPage } from "./web.js";

/** Files that hold many chunks: all that these sources need, less what an earlier file holds. */
const GROUPS = {
  "./main.js": ["src/cli/main.ts"],
  "./turn.js": ["src/cli/conversation.ts", "src/cli/render/answer.ts", "src/agent/run-turn.ts"],
  "./search.js": ["src/cli/searching.ts", "src/indexes/search/search.ts"],
};

async function buildLibrary() {
  const threads = readdirSync("src", { recursive: true })
    .filter((path) => path.endsWith(".thread.ts"))
    .map((path) => ({ in: join("src", path), out: `threads/${basename(path, ".thread.ts")}` }));
  const adapters = ["openai-agents", "langgraph"].map((out) => ({
    in: `src/adapters/${out}/index.ts`,
    out,
  }));
  const { metafile } = await bundleLibrary({
    entryPoints: [{ in: "src/index.ts", out: "index" }, ...adapters, ...threads],
    external: [...shared.external, "@langchain/*", "@openai/*"],
    outdir: "dist",
    chunkNames: "library/[name]-[hash]",
    metafile: true,
  });
  return metafile;
}

/**
 * esbuild splits only ES modules, so each chunk is then made into a function for the launcher. The
 * chunks that are needed together share a file, since each file costs more to open than to run.
 */
async function buildCommandLine() {
  const { outputFiles, metafile } = await build({
    ...shared,
    entryPoints: ["src/cli/main.ts"],
    outdir: "dist/cli",
    write: false,
    metafile: true,
  });
  const homes = homesOf(metafile.outputs);
  const chunks = new Map(outputFiles.map(({ path, text }) => [`./${basename(path)}`, text]));
  const atStart = new Map([...chunks].filter(([name]) => homes[name] === "./main.js"));
  for (const name of atStart.keys()) {
    chunks.delete(name);
    delete homes[name];
  }
  chunks.set("./main.js", await fused(atStart, "./main.js"));
  const files = new Map([["dist/cli/main.js", `homes: ${JSON.stringify(homes)},`]]);
  for (const [name, text] of chunks) {
    const code = await asFunctionBody(text);
    const file = join("dist/cli", homes[name] ?? name);
    const entry = `"${name}"(module, exports, require, __dirname) {"use strict";${code}\n},`;
    files.set(file, (files.get(file) ?? "") + entry);
  }
  mkdirSync("dist/cli", { recursive: true });
  for (const [file, entries] of files) writeFileSync(file, `({${entries}})`);
  precompile();
  copyFileSync("scripts/launcher.cjs", "dist/reverie.cjs");
  copyFileSync("scripts/bytecode.cjs", "dist/bytecode.cjs");
  return metafile;
}

/** For each chunk that is in one of the groups, the file that holds it. */
function homesOf(outputs) {
  const homes = {};
  for (const [file, sources] of Object.entries(GROUPS)) {
    const chunks = new Set(
      Object.keys(outputs).filter((path) => sources.includes(outputs[path].entryPoint)),
    );
    for (const chunk of chunks) {
      homes[`./${basename(chunk)}`] ??= file;
      for (const { path, kind, external } of outputs[chunk].imports)
        if (kind === "import-statement" && !external) chunks.add(path);
    }
  }
  return homes;
}

for (const folder of ["dist/library", "dist/cli", "dist/threads"])
  rmSync(folder, { recursive: true, force: true });
const bundles = await Promise.all([buildLibrary(), buildCommandLine(), buildWebPage()]);
writeFileSync("dist/licenses.txt", licensesOf(bundles));
