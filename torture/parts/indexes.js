// The indexes are deleted and damaged again and again, while workers search, list, scan and import.
import { readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Crew } from "../crew/crew.js";
import { flipBit } from "../crew/flip.js";

const HARMS = {
  "index folders deleted": (_, folder) => rmSync(folder, { recursive: true }),
  "index files deleted": (file) => rmSync(file),
  "index files cut short": (file, _, random) =>
    truncateSync(file, random.between(0, statSync(file).size - 1)),
  "bits flipped in an index": (file, _, random) =>
    flipBit(file, random.between(0, statSync(file).size - 1), random),
};

export async function run({ seed, quick, scratch }) {
  const crew = new Crew(scratch, quick ? 2 : 3, seed);
  const plans = crew.seats.map(() => ({
    operations: crew
      .draw(quick ? 4 : 40, ["edit", "note", "dream", "import", "fork"])
      .flatMap((kind) => [kind, "search"]),
    // LevelDB maps its tables into memory, so the kernel ends a reader whose table is cut short.
    mayDieOf: "SIGBUS",
  }));
  const harming = setInterval(() => harm(crew, join(crew.site.home, "index")), 25);
  await crew
    .inEverySeat(async (seat) => {
      while (await crew.work(seat, plans[seat])) crew.count("processes ended by SIGBUS");
    })
    .finally(() => clearInterval(harming));
  await crew.check();
  return crew.counts;
}

function harm(crew, folder) {
  const { random } = crew;
  const [what, apply] = random.pick(Object.entries(HARMS));
  try {
    const files = readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile() && statSync(path).size > 0);
    if (files.length === 0) return;
    apply(random.pick(files), folder, random);
    crew.count(what);
  } catch (error) {
    // A worker has just replaced what was to be harmed.
    if (!["ENOENT", "ENOTEMPTY"].includes(error.code)) throw error;
  }
}
