// Saves bytecode beside each file of the command line, for the Node that runs this. No other Node
// can use it, so a package holds none, and this runs both in the build and after an install.
const { existsSync, readdirSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");
const { seal } = require("./bytecode.cjs");

const folder = join(__dirname, "../dist/cli");

function precompile() {
  for (const name of readdirSync(folder).filter((name) => name.endsWith(".js"))) {
    const source = readFileSync(join(folder, name), "utf8");
    writeFileSync(join(folder, `${name}.bytecode`), seal(source, bytecodeOf(source)));
  }
}

/** With every function compiled, not only those that V8 would compile before they are called. */
function bytecodeOf(source) {
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  // Bytecode is accepted only under the flags that it was saved under.
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

exports.precompile = precompile;

// In a fresh clone, npm runs this before anything is built.
if (require.main === module && existsSync(folder)) precompile();
