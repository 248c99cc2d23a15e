#!/usr/bin/env node
// The installed command. It runs the bundle from the bytecode that the build left beside it, which
// takes a fraction of the time that compiling does. Under any other Node it compiles as usual.
const { existsSync, readFileSync } = require("node:fs");
const { Script } = require("node:vm");
const { unseal } = require("./bytecode.cjs");

const folder = `${__dirname}/cli`;
/** A file may hold several chunks. Each is a function, which runs when it is first asked for. */
const compiled = { homes: {} };
const chunks = new Map();

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (!chunks.has(name)) {
    const chunk = { exports: {} };
    chunks.set(name, chunk);
    if (!compiled[name])
      Object.assign(
        compiled,
        compile(folder + (compiled.homes[name] ?? name).slice(1)).runInThisContext(),
      );
    compiled[name](chunk, chunk.exports, load, folder);
  }
  return chunks.get(name).exports;
}
load.resolve = require.resolve;

function compile(filename) {
  const source = readFileSync(filename);
  const saved = `${filename}.bytecode`;
  const cachedData = existsSync(saved) ? unseal(source, readFileSync(saved)) : undefined;
  return new Script(source.toString(), { filename, cachedData });
}

// The chunks that every start runs are one, and others ask for them only after this.
Object.assign(compiled, load("./main.js").functions);
