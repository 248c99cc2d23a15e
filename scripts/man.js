// Writes man/ anew from the built command.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { manPages } from "./man-pages.js";

const help = execFileSync(process.execPath, ["dist/reverie.cjs", "--help", "--json"]);
const pages = manPages(JSON.parse(help));
rmSync("man", { recursive: true, force: true });
mkdirSync("man");
for (const [name, page] of Object.entries(pages)) writeFileSync(`man/${name}`, page);
