import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { currentTree } from "../../../src/store/branch.ts";
import { nodeDisk } from "../../../src/store/disk/node-disk.ts";
import { META_REF } from "../../../src/store/format.ts";
import { treeOf } from "../../../src/store/branch.ts";
import { firstParents, writeCommit } from "../../../src/store/objects/commit.ts";
import { editTree, findPath, readPath, walkFiles } from "../../../src/store/objects/tree.ts";
import { Store } from "../../../src/store/store.ts";
import { scratchFolder } from "../../support/scratch.js";

export const MAIN = "refs/heads/main";
export const LOG = "log/00.txt";

export function newGitDir() {
  return join(scratchFolder("store"), "store.git");
}

/** Opens a store that collects its warnings in `warnings`. */
export function openStore(gitDir = newGitDir(), disk = undefined, passingRefs = undefined) {
  const warnings = [];
  const onWarning = ({ message }) => warnings.push(message);
  return Object.assign(new Store({ gitDir, disk, onWarning, passingRefs }), { warnings });
}

/** Writes a commit on `parent` whose log is longer by `text`. */
export function commitText(writer, parent, text) {
  const before = treeOf(writer, parent);
  const earlier = findPath(writer, before, LOG);
  const log = [...(earlier ? [writer.read(earlier).data] : []), Buffer.from(text)];
  const tree = editTree(writer, before, [[LOG, writer.write("blob", log)]]);
  const parents = parent ? [parent] : [];
  return writeCommit(writer, { tree, parents, time: 0, subject: "Append", trailers: {} });
}

export function appendTo(draft, ref, text) {
  const from = draft.ref(ref);
  const to = commitText(draft, from, text);
  draft.update(ref, { from, to });
  return to;
}

export function append(store, text, ref = MAIN) {
  return store.transact((draft) => appendTo(draft, ref, text));
}

export function logOf(reader, ref = MAIN) {
  return readPath(reader, currentTree(reader, ref), LOG)?.toString();
}

/** The log on each ref. On the way it reads every reachable object. */
export function contentsOf(store) {
  const contents = {};
  for (const [ref, head] of store.snapshot().list("refs/")) {
    for (const [, { tree }] of firstParents(store, head)) {
      for (const [, blob] of walkFiles(store, tree)) store.read(blob);
    }
    if (ref !== META_REF) contents[ref] = logOf(store, ref);
  }
  return contents;
}

/** Opens the store, uses it and closes it, which must give no warning. */
export async function withStore(gitDir, use, disk = undefined) {
  const store = openStore(gitDir, disk);
  try {
    return await use(store);
  } finally {
    await store.close();
    if (store.warnings.length > 0) expect(store.warnings).toEqual([]);
  }
}

/** Every path below `folder`, with the bytes of those that are files. */
export function filesBelow(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return Object.fromEntries(
    entries.map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [path, entry.isFile() && readFileSync(path, "base64")];
    }),
  );
}

export function packFiles(gitDir, ending) {
  const folder = join(gitDir, "objects", "pack");
  const names = readdirSync(folder).filter((name) => name.endsWith(ending));
  return names.map((name) => join(folder, name));
}

/** The real disk with the `onCall` hook of the simulated one. */
export function watchedDisk() {
  const watch = (target, pathOf) =>
    Object.fromEntries(
      Object.entries(target).map(([call, run]) => [
        call,
        (...args) => {
          const writes = call === "open" && args[1] !== "read";
          disk.onCall(writes ? "openToWrite" : call, pathOf(args));
          const result = run(...args);
          return call === "open" ? watch(result, () => args[0]) : result;
        },
      ]),
    );
  const disk = { ...watch(nodeDisk, ([path]) => path), onCall: () => {} };
  return disk;
}

export const failure = (code) => expect.objectContaining({ name: "ReverieError", code });
