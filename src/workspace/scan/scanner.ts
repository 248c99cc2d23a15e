import { lstatSync, readdirSync } from "node:fs";
import { writeCommit } from "../../store/objects/commit.ts";
import type { Oid } from "../../store/objects/object.ts";
import { writeTree } from "../../store/objects/tree.ts";
import type { Store } from "../../store/store.ts";
import { isFolder, treeEntry } from "../entries.ts";
import { look } from "../files.ts";
import { onDisk, type RawPath } from "../paths.ts";
import type { Skipped, Snapshot, Unscanned } from "./snapshot.ts";

export interface ScannerOptions {
  store: Store;
  /** A real path. */
  root: string;
  /** Where reverie's home is, if that is below the root. */
  excluded: RawPath | undefined;
  /** For files that only save time, and may be deleted or damaged at any moment. */
  cacheFolder: string;
}

export interface ScanOptions {
  /** An earlier scan. What it holds stays covered, even if it has since become ignored. */
  since?: Snapshot | undefined;
  signal?: AbortSignal | undefined;
}

/** Takes snapshots of one workspace. */
export class Scanner {
  readonly #options: ScannerOptions;

  constructor(options: ScannerOptions) {
    this.#options = options;
  }

  async scan({ signal }: ScanOptions = {}): Promise<Snapshot | Unscanned> {
    const { store, root, excluded } = this.#options;
    signal?.throwIfAborted();
    return store.transact((draft) => {
      const skipped: Skipped[] = [];
      const visit = (folder: RawPath): Oid => {
        const entries = readdirSync(onDisk(root, folder), "latin1").flatMap((name) => {
          const path = folder + name;
          const reason = name === ".git" ? "git" : path === excluded ? "store" : "special";
          const found = reason === "special" ? look(root, path) : undefined;
          if (!found || "unsaved" in found || !found.entry) {
            skipped.push({ path, reason, stamp: String(lstatSync(onDisk(root, path)).ctimeMs) });
            return [];
          }
          if (found.bytes) draft.write("blob", found.bytes);
          return [
            treeEntry(name, found.entry, isFolder(found.entry) ? visit(`${path}/`) : undefined),
          ];
        });
        return writeTree(draft, entries);
      };
      const [tree, ref] = [visit(""), "refs/workspaces/all"];
      const parent = draft.ref(ref);
      const commit = { tree, parents: parent ? [parent] : [], subject: "Scan", trailers: {} };
      draft.update(ref, { from: parent, to: writeCommit(draft, { ...commit, time: store.now() }) });
      return { tree, skipped };
    });
  }
}
