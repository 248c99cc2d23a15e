import { resolve } from "node:path";
import { parseArgs } from "node:util";

export const USAGE = `Usage: npm run bench -- [options]

  --rows 1,3   the rows to measure (all of them)
  --parts A,B  the parts of the survey: commands, slash, routes, mcp, library and whole (all)
  --seed N     which data to generate (1)
  --scale X    how much of it (1)
  --keep DIR   build data and stores in DIR, and reuse those that are there

Exits with 1 if a target is missed, and with 2 if something could not be measured.`;

export function parseOptions(args, knownRows, knownParts) {
  const { values } = parseArgs({
    args,
    options: {
      rows: { type: "string", default: knownRows.join(",") },
      parts: { type: "string", default: knownParts.join(",") },
      seed: { type: "string", default: "1" },
      scale: { type: "string", default: "1" },
      keep: { type: "string" },
      help: { type: "boolean" },
    },
  });
  const chosen = (option, known) => {
    const names = values[option].split(",");
    if (names.every((name) => known.includes(name)))
      return known.filter((one) => names.includes(one));
    throw new Error(`--${option} takes some of ${known.join(",")}, not "${values[option]}".`);
  };
  const scale = Number(values.scale);
  if (!/^\d+$/.test(values.seed)) {
    throw new Error(`--seed takes a whole number, not "${values.seed}".`);
  }
  if (!Number.isFinite(scale) || scale <= 0) {
    throw new Error(`--scale takes a number above 0, not "${values.scale}".`);
  }
  return {
    rows: chosen("rows", knownRows),
    parts: chosen("parts", knownParts),
    seed: values.seed,
    scale,
    keep: values.keep && resolve(values.keep),
    help: values.help,
  };
}
