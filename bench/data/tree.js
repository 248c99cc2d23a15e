/** Tree: a monorepo's files. No two have the same content. */

import { createCipheriv, hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sourceFile } from "./code.js";
import { answer } from "./prose.js";
import { Random, times } from "./random.js";
import { makeVocabulary } from "./vocabulary.js";

const FILES_IN_A_PACKAGE = 400;
const DEEPEST = 7;
const IGNORED_IN_A_PACKAGE = ["dist/index.js", "node_modules/left/index.js", "debug.log"];
const ROOT_RULES = `node_modules/ dist/ coverage/ .cache/ .turbo/ .next/ out/ tmp/ .idea/ .DS_Store
  .env .env.* !.env.example *.log *.pid *.swp *.tsbuildinfo *.py[cod] __pycache__/ *.orig *.tgz
  /reports/**/*.xml .vscode/* !.vscode/settings.json npm-debug.log* *~`.split(/\s+/);

const code = (random, names) => sourceFile(random, names, random.size(113, 1.1)).join("\n");
const prose = (random, names) =>
  times(random.size(8, 0.9), () => answer(random, names)).join("\n\n");

/** Like an image, it does not deflate. */
function noise(random) {
  const key = hash("sha256", String(random.next()), "buffer");
  const zeros = Buffer.alloc(64 + Math.min(random.size(14_000, 1.4), 8e6));
  return createCipheriv("aes-256-ctr", key, Buffer.alloc(16)).update(zeros);
}

/** Returns how many `files` and `bytes` are not ignored, and some source files to edit. */
export function writeTree({ folder, name, files }) {
  const random = new Random(name);
  const facts = { files: 0, bytes: 0, sources: [] };
  const write = (path, content, mode) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode, flag: "wx" });
  };
  const add = (path, content, mode) => {
    write(path, content, mode);
    facts.files++;
    facts.bytes += Buffer.byteLength(content);
  };

  add(".gitignore", `${ROOT_RULES.join("\n")}\n`);
  for (let number = 0; facts.files < files; number++) {
    const names = makeVocabulary(random);
    const top = `packages/${random.pick(names.noun)}-${number}`;
    add(`${top}/.gitignore`, `# ${top}\n/generated/\n*.snap.new\n`);
    for (const path of IGNORED_IN_A_PACKAGE) write(`${top}/${path}`, code(random, names));

    const folders = [top];
    const end = Math.min(files, facts.files + random.size(FILES_IN_A_PACKAGE, 0.7));
    while (facts.files < end) {
      const parent = random.pick(folders.filter((path) => path.split("/").length < DEEPEST));
      const here = `${parent}/${random.pick(names.noun)}${folders.length}`;
      folders.push(here);
      for (let left = random.size(6, 0.9); left > 0 && facts.files < end; left--) {
        const stem = `${here}/${random.pick(names.verb)}-${random.pick(names.noun)}-${left}`;
        const roll = random.next();
        if (roll < 0.04) add(`${stem}.png`, noise(random));
        else if (roll < 0.14) add(`${stem}.md`, `# ${stem}\n\n${prose(random, names)}`);
        else if (roll < 0.15) add(`${stem}.js`, code(random, names), 0o755);
        else add(`${stem}.ts`, code(random, names));
        if (roll > 0.99) facts.sources.push(`${stem}.ts`);
      }
    }
  }
  return facts;
}
