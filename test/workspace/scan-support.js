import fs from "node:fs";
import { dirname, join } from "node:path";
import { Store } from "../../src/store/store.ts";
import { changesBetween } from "../../src/workspace/entries.ts";
import { Scanner } from "../../src/workspace/scan/scanner.ts";
import { scratchFolder } from "../support/scratch.js";

const stores = [];

afterEach(async () => {
  jest.restoreAllMocks();
  for (const store of stores.splice(0)) await store.close();
});

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
  return root;
}

export function openStore(gitDir = join(scratchFolder("home"), "store.git")) {
  stores.push(new Store({ gitDir }));
  return stores.at(-1);
}

/** A workspace of `files`. `another` makes the scanner that a new process would have. */
export function newScene(files, options = {}) {
  const root = writeFiles(scratchFolder("workspace"), files);
  const [store, cacheFolder] = [openStore(), join(scratchFolder("index"), "workspaces")];
  const another = (changed) => new Scanner({ store, root, cacheFolder, ...options, ...changed });
  const at = (path) => join(root, path);
  return { root, at, store, cacheFolder, another, scanner: another() };
}

/** Every path in a snapshot, with a plain file's content, or else its kind before that. */
export function contentsOf(store, { tree }) {
  const describe = ({ kind, blob, isPrivate }) => {
    if (kind === "folder") return kind;
    const marks = `${isPrivate ? "private " : ""}${kind === "file" ? "" : `${kind} `}`;
    return marks + store.read(blob).data.toString("latin1");
  };
  const changes = [...changesBetween(store, undefined, tree)];
  return Object.fromEntries(changes.map(({ path, after }) => [path, describe(after)]));
}

export function reasonsOf({ skipped }) {
  return Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]));
}

const realNow = Date.now;

/** Moves the process's clock on, so that files which were just written count as old. */
export function setClockAhead(ms = 60_000) {
  jest.spyOn(Date, "now").mockImplementation(() => realNow() + ms);
}

/** Calls `before` with each path below `root` that is about to be given to `fs[name]`. */
export function intercept(name, root, before) {
  const real = fs[name];
  jest.spyOn(fs, name).mockImplementation((file, ...rest) => {
    if (String(file).startsWith(`${root}/`)) before(String(file).slice(root.length + 1));
    return real(file, ...rest);
  });
}

/** A list of the files below `root` that are opened from now on. */
export function watchReads(root) {
  const opened = [];
  intercept("openSync", root, (path) => opened.push(path));
  return opened;
}
