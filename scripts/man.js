// Writes man/ anew from the built command, and lists its pages in package.json.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { manPages } from "./man-pages.js";

const help = execFileSync(process.execPath, ["dist/reverie.cjs", "--help", "--json"]);
const pages = manPages(JSON.parse(help));
rmSync("man", { recursive: true, force: true });
mkdirSync("man");
for (const [name, page] of Object.entries(pages)) writeFileSync(`man/${name}`, page);

// When it installs a tarball, npm links the pages that `man` names, but not `directories.man`.
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
manifest.man = Object.keys(pages).map((name) => `man/${name}`);
writeFileSync("package.json", `${JSON.stringify(manifest, null, 2)}\n`);
