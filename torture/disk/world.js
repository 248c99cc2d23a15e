// One home whose store is on a simulated disk, and the real folders around it.
import crypto from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { openReverie } from "../../dist/index.js";
import { seededBytes } from "../../test/support/simulated-disk.js";

const NOW = Date.UTC(2027, 0, 1);

/** Makes this process's ids follow from `seed`, so that equal runs leave equal disks. */
export function seedIds(seed) {
  let drawn = 0;
  crypto.randomBytes = (length) => seededBytes(`${seed} ${drawn++}`, length);
  syncBuiltinESMExports();
}

export class World {
  warnings = [];

  constructor(base) {
    this.base = base;
    this.home = join(base, "home");
    this.gitDir = join(this.home, "store.git");
    for (const folder of [this.home, this.at("app"), this.at("other")])
      mkdirSync(folder, { recursive: true });
  }

  /** A path among the real files that are saved and put back with each state of the disk. */
  at(path) {
    return join(this.base, "files", path);
  }

  /** Runs `work` as one process would, which then closes the store. */
  async with(disk, work, options) {
    const reverie = this.open(disk, options);
    try {
      return await work(reverie);
    } finally {
      await reverie.close();
    }
  }

  open(disk, { folder = "app", home = this.home } = {}) {
    const onWarning = ({ message }) => this.warnings.push(message);
    const cwd = this.at(folder);
    return openReverie({ home, cwd, userHome: this.base, clock: () => NOW, onWarning, disk });
  }

  /** The bytes of each real file below `folder`, by its path from there. */
  files(folder = "") {
    const root = this.at(folder);
    const entries = readdirSync(root, { recursive: true, withFileTypes: true });
    const paths = entries.flatMap((one) => (one.isFile() ? join(one.parentPath, one.name) : []));
    return new Map(paths.sort().map((path) => [relative(root, path), readFileSync(path)]));
  }

  /** Folders stay, since a project is known by its folder's inode. */
  putBack(files) {
    const present = this.files();
    for (const path of present.keys()) if (!files.has(path)) rmSync(this.at(path));
    for (const [path, bytes] of files) {
      if (isDeepStrictEqual(present.get(path), bytes)) continue;
      mkdirSync(dirname(this.at(path)), { recursive: true });
      writeFileSync(this.at(path), bytes);
    }
  }

  dropIndexes() {
    rmSync(join(this.home, "index"), { recursive: true, force: true });
  }
}
