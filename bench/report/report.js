import { readFileSync } from "node:fs";
import { availableParallelism, cpus, release, totalmem, type } from "node:os";
import { bytes, number } from "./units.js";

const COLUMNS = ["row", "work", "reverie", "peer", "ratio", "target", "verdict"];
const PEERS = ["better-sqlite3", "@mariozechner/pi-coding-agent"];

const METHOD = `Times are medians. Each side has a process of its own, and they take turns after one
  round that warms both. Files are in the page cache. Only whole processes time the loading of code.`;

/** `results` has `{ row, method, lines }` for each row, `shapes` `[name, shape]` for each data set. */
export function report({ bench, shapes, results, fileSystem }) {
  const { seed, scale, fixtures } = bench;
  const lines = results.flatMap(({ row, lines }) => lines.map((line) => ({ row, ...line })));
  const sections = [
    ...(shapes.length > 0
      ? [table([["data", ...Object.keys(SHAPE)], ...shapes.map(shapeCells)])]
      : []),
    wrap("", METHOD),
    results.map(explain).join("\n"),
    table([COLUMNS, ...lines.map((line) => COLUMNS.map((column) => line[column] ?? ""))]),
    wrap("", `Seed ${seed}, scale ${scale}. ${machine(fileSystem)}`),
  ];
  if (scale !== 1) sections.push("The targets are set for scale 1.");
  if (fixtures.outdated.length > 0) {
    sections.push(`Kept from another build of reverie: ${fixtures.outdated.join(", ")}.`);
  }
  return sections.join("\n\n");
}

const deflation = (field) => (shape) => `${number(shape.bytes / shape[field])}:1`;

const SHAPE = {
  sessions: (shape) => number(shape.sessions),
  events: (shape) => number(shape.events),
  "a turn": (shape) => number(shape.events / shape.turns),
  size: (shape) => bytes(shape.bytes),
  mean: (shape) => bytes(Math.round(shape.bytes / shape.events)),
  median: (shape) => bytes(shape.median),
  p99: (shape) => bytes(shape.p99),
  largest: (shape) => bytes(shape.largest),
  "gzip -6": deflation("gzipBytes"),
  "by 64 KB": deflation("gzipBytesIn64K"),
  "by 4 KB": deflation("gzipBytesIn4K"),
};

function shapeCells([name, shape]) {
  return [name, ...Object.values(SHAPE).map((cell) => cell(shape))];
}

function explain({ row, method, lines }) {
  const notes = lines.flatMap(({ note }) => (note ? wrap("     ", note) : []));
  return [wrap(`${row}. `, method), ...notes].join("\n");
}

function machine(fileSystem) {
  const peers = PEERS.map((name) => {
    const manifest = new URL(`../node_modules/${name}/package.json`, import.meta.url);
    return `${name} ${JSON.parse(readFileSync(manifest, "utf8")).version}`;
  });
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = [`${type()} ${release()}`, fileSystem, `Node ${process.versions.node}`];
  return `${[processor, memory, ...system, ...peers].join(", ")}.`;
}

function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const pad = (row) => row.map((cell, column) => cell.padEnd(widths[column])).join("  ");
  return rows.map((row) => pad(row).trimEnd()).join("\n");
}

function wrap(lead, text) {
  const lines = text.replace(/\s+/g, " ").match(/\S.{0,93}(?= |$)/g);
  return lead + lines.join(`\n${" ".repeat(lead.length)}`);
}
