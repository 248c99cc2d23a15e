#!/usr/bin/env node
// The installed command. It runs the bundle from the bytecode that the build left beside it, which
// takes a fraction of the time that compiling does. V8 ignores bytecode from another version of
// Node, and compiles the source as usual.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const folder = `${__dirname}/cli`;
const chunks = new Map();

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (!chunks.has(name)) {
    const filename = folder + name.slice(1);
    const cachedData = readFileSync(`${filename}.bytecode`);
    const run = new Script(readFileSync(filename, "utf8"), {
      filename,
      cachedData,
    }).runInThisContext();
    const chunk = { exports: {} };
    chunks.set(name, chunk);
    run(chunk, chunk.exports, load, folder);
  }
  return chunks.get(name).exports;
}
load.resolve = require.resolve;

load("./main.js");
