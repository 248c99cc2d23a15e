import { resolve } from "node:path";
import { parseArgs } from "node:util";

export const USAGE = `Usage: npm run bench -- [options]

  --rows 1,3   the rows to measure (all of them)
  --seed N     which data to generate (1)
  --scale X    how much of it (1)
  --keep DIR   build data and stores in DIR, and reuse those that are there

Exits with 1 if a target is missed, and with 2 if something could not be measured.`;

export function parseOptions(args, knownRows) {
  const { values } = parseArgs({
    args,
    options: {
      rows: { type: "string", default: knownRows.join(",") },
      seed: { type: "string", default: "1" },
      scale: { type: "string", default: "1" },
      keep: { type: "string" },
      help: { type: "boolean" },
    },
  });
  const rows = values.rows.split(",");
  const scale = Number(values.scale);
  if (!rows.every((row) => knownRows.includes(row))) {
    throw new Error(`--rows takes some of ${knownRows.join(",")}, not "${values.rows}".`);
  }
  if (!/^\d+$/.test(values.seed)) {
    throw new Error(`--seed takes a whole number, not "${values.seed}".`);
  }
  if (!Number.isFinite(scale) || scale <= 0) {
    throw new Error(`--scale takes a number above 0, not "${values.scale}".`);
  }
  return {
    rows: knownRows.filter((row) => rows.includes(row)),
    seed: values.seed,
    scale,
    keep: values.keep && resolve(values.keep),
    help: values.help,
  };
}
