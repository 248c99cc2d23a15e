// Makes each of esbuild's ES module chunks into the body of a CommonJS function, for the launcher.
import { build, transform } from "esbuild";
import { shared } from "./bundle.js";

const IMPORT = /^import (?:\{([^}]*)\} from )?("[^"]+");$/gm;
const EXPORT = /^export \{([^}]*)\};$/m;

/**
 * esbuild would give every import and export a getter, to keep bindings live, and a copy of its
 * helpers to every chunk. That is a fifth of what the command has to load. So named imports and
 * exports become plain constants here, which is right as long as no export is ever reassigned.
 */
export async function asFunctionBody(chunk) {
  const plain = chunk
    .replace(IMPORT, (_, names, path) =>
      names ? `const {${names.replaceAll(" as ", ": ")}} = require(${path});` : `require(${path});`,
    )
    .replace(EXPORT, () => exporting(exportsOf(chunk)));
  const { code } = await transform(plain, {
    format: "cjs",
    target: shared.target,
    supported: { "dynamic-import": false },
    minifyWhitespace: true,
  });
  return code;
}

/**
 * Makes one module of `chunks`, which are by name, and which every start runs. That spares passing
 * each of their names from one to another. It exports, for each, a function for the launcher.
 */
export async function fused(chunks, entry) {
  const [imports, functions] = [[`import "${entry}";`], []];
  for (const [name, chunk] of chunks) {
    const pairs = exportsOf(chunk).map(([alias]) => [alias, `${alias}$${imports.length}`]);
    imports.push(`import {${pairs.map((pair) => pair.join(" as ")).join()}} from "${name}";`);
    functions.push(`"${name}"(module) {${exporting(pairs)}}`);
  }
  function setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ path, kind }) =>
      kind === "import-statement" && chunks.has(path)
        ? { path, namespace: "chunk" }
        : { path, external: true },
    );
    bundler.onLoad({ filter: /./ }, ({ path }) => ({ contents: chunks.get(path) }));
  }
  const { outputFiles } = await build({
    ...shared,
    stdin: { contents: `${imports.join("")} export const functions = {${functions.join()}};` },
    plugins: [{ name: "chunks", setup }],
    splitting: false,
    write: false,
  });
  return outputFiles[0].text;
}

/** Each as others know it, and as `chunk` does. */
function exportsOf(chunk) {
  const items = EXPORT.exec(chunk)?.[1].split(",") ?? [];
  return items.map((item) => {
    const [name, alias = name] = item.trim().split(" as ");
    refuseReassigned(chunk, name);
    return [alias, name];
  });
}

function exporting(pairs) {
  return `module.exports = { __esModule: true, ${pairs.map((pair) => pair.join(": ")).join()} };`;
}

/** What is not indented runs before the exports are set. */
function refuseReassigned(chunk, name) {
  const assignment = new RegExp(`^ +${name.replaceAll("$", "\\$")}( [-+?|&]*= |\\+\\+|--)`, "m");
  if (assignment.test(chunk)) throw new Error(`The export ${name} is reassigned after loading`);
}
