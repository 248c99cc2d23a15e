import { existsSync, realpathSync } from "node:fs";
import { basename, join, parse, relative } from "node:path";
import { explainSystemError, messageOf, ReverieError } from "../base/errors.ts";
import { shortId } from "../base/ids.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { quote } from "../base/text.ts";
import { hashObject } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { attribute, chainsIn, isShared, othersSince, type Chains } from "./attribution.ts";
import {
  addCheckpoint,
  amendCheckpoint,
  checkpointsOf,
  type Checkpoint,
  type Facts,
  type Occasion,
} from "./checkpoints.ts";
import { FOLDER, isFolder, keyOf, sideOf, type Entry, type PathChange } from "./entries.ts";
import { isInPlace, look, put, syncNames } from "./files.ts";
import { recoverRestore } from "./intent.ts";
import { ancestorsOf, isInGitFolder, isWithin, rawPath, shownPath, type RawPath } from "./paths.ts";
import { Scanner, type ScanOptions } from "./scan/scanner.ts";
import type { Snapshot, Unscanned } from "./scan/snapshot.ts";
import { unprotectedBetween, wholeWorkspace } from "./unprotected.ts";

export interface WorkspaceOptions {
  /** The real path of a checkout, and that checkout's id. */
  root: string;
  checkout: string;
  /** reverie's own. */
  home: string;
  userHome: string;
  /** The ids of the sessions that some process has open. None unless given. */
  driven?: () => Promise<string[]>;
}

/** The files that a session works on. Whatever it changes in them is saved first. */
export class Workspace {
  readonly store: Store;
  readonly root: string;
  readonly checkout: string;
  /** Where reverie's home is, if that is below the root. Empty if all of the root is reverie's. */
  readonly excluded: RawPath | undefined;
  readonly #scanner: Scanner | Unscanned;
  readonly #driven: WorkspaceOptions["driven"];

  /** The store must exist. */
  constructor(store: Store, { root, checkout, userHome, ...options }: WorkspaceOptions) {
    const home = realpathSync(options.home);
    this.store = store;
    this.root = root;
    this.checkout = checkout;
    this.#driven = options.driven;
    if (isWithin(root, join(home, basename(store.gitDir)))) this.excluded = "";
    else if (isWithin(home, root)) this.excluded = rawPath(relative(root, home));
    const holdsHome = existsSync(userHome) && isWithin(realpathSync(userHome), root);
    const cacheFolder = join(home, "index", "workspaces");
    if (this.excluded === "") this.#scanner = { unscanned: `${root} is reverie's own folder` };
    else if (root === parse(root).root || holdsHome)
      this.#scanner = { unscanned: `${root} is too wide a folder to checkpoint` };
    else this.#scanner = new Scanner({ store, root, excluded: this.excluded, cacheFolder });
  }

  /** Why a tool may not write `path`, if it may not. */
  forbidden(path: RawPath): string | undefined {
    if (isInGitFolder(path)) return "is one of git's own files";
    const { excluded } = this;
    const isOurs = excluded !== undefined && (excluded === "" || isWithin(path, excluded));
    return isOurs ? "is one of reverie's own files" : undefined;
  }

  /**
   * Saves what is at `file` and then puts `bytes` there, making any folders that lead to it. `file`
   * is absolute, below the root, and has no link in it. With `expected`, it must still hold that.
   */
  async write(
    occasion: Occasion,
    file: string,
    bytes: Buffer,
    expected?: Buffer | null,
  ): Promise<Checkpoint> {
    const { store, root } = this;
    const path = rawPath(relative(root, file));
    const refuse = (why: string) =>
      new ReverieError(
        "INVALID_INPUT",
        `${quote(shownPath(path))} ${why}, so it was not written.`,
        { hint: "" },
      );
    const problem = isWithin(file, root) ? this.forbidden(path) : "is outside the workspace";
    if (problem) throw refuse(problem);
    if (bytes.length > LARGEST.workspaceFile)
      throw refuse(`would be over ${shownLimit("workspaceFile")}`);
    await this.closeInterrupted(occasion.session);

    const found = look(root, path);
    if ("unsaved" in found) throw refuse(found.unsaved);
    const { entry: before, bytes: old } = found;
    if (before?.kind === "folder" || before?.kind === "link") throw refuse(`is a ${before.kind}`);
    const isExpected = expected ? old?.equals(expected) : expected === undefined || !old;
    if (!isExpected) throw refuse("has changed meanwhile");
    const after: Entry = {
      kind: "file",
      ...before,
      blob: hashObject({ type: "blob", data: bytes }),
    };
    const changes: PathChange[] = ancestorsOf(path).flatMap((folder) => {
      const there = look(root, folder);
      if ("entry" in there && isFolder(there.entry)) return [];
      if ("unsaved" in there || there.entry)
        throw refuse("is below something that is not a folder");
      return [{ path: folder, before: null, after: FOLDER }];
    });
    changes.push({ path, before, after });

    const checkpoint = await store.transact((draft) => {
      for (const content of old ? [old, bytes] : [bytes]) draft.write("blob", content);
      const sides = {
        before: sideOf(draft, changes, "before"),
        after: sideOf(draft, changes, "after"),
      };
      return addCheckpoint(draft, { ...this.factsOf(occasion, "write"), ...sides }, store.now());
    });
    try {
      const now = look(root, path);
      if ("unsaved" in now || keyOf(now.entry) !== keyOf(before))
        throw refuse("has changed meanwhile");
      for (const change of changes)
        put(root, change.path, change.after ?? FOLDER, store, checkpoint.id);
    } catch (error) {
      await store.transact((draft) => amendCheckpoint(draft, checkpoint, { isVoid: true }));
      throw explainSystemError(error, file);
    }
    // The file has changed by now, so its checkpoint stands even if this fails.
    syncNames(root, changes);
    return checkpoint;
  }

  /**
   * Saves the whole workspace, for a command that is about to run. The function that it returns is
   * to be called once that has ended, however it did, and records what it changed.
   */
  async watch(occasion: Occasion, signal?: AbortSignal): Promise<() => Promise<Checkpoint>> {
    const { store } = this;
    await this.closeInterrupted(occasion.session);
    const chains = chainsIn(store);
    const open = await store.withoutSweep(() => this.#open(occasion, signal), signal);
    return () => store.withoutSweep(() => this.#close(open, chains));
  }

  async #open(occasion: Occasion, signal: AbortSignal | undefined): Promise<Checkpoint> {
    const { store } = this;
    const first = await this.#scan({ signal });
    const known =
      "unscanned" in first
        ? { before: undefined, unprotected: wholeWorkspace(first.unscanned) }
        : { before: first.tree, skipped: first.skipped };
    return store.transact((draft) =>
      addCheckpoint(
        draft,
        { ...this.factsOf(occasion, "scan"), ...known, after: undefined },
        store.now(),
      ),
    );
  }

  /** Ends the checkpoint of a command whose process died. Anyone may have made its changes. */
  async closeInterrupted(session: string): Promise<void> {
    const [latest] = checkpointsOf(this.store, session);
    // A rollback that failed is owed to the end of the chain, so nothing may be added before it.
    if (latest?.by === "restore") await recoverRestore(this.store);
    if (!latest?.skipped) return;
    await this.store.withoutSweep(() => this.#close({ ...latest, session }, undefined));
  }

  /** Whether `checkpoint` was taken here, even if the folder has been renamed since. */
  holds({ checkout, root }: Facts): boolean {
    return checkout === this.checkout || root === this.root;
  }

  factsOf(occasion: Occasion, by: Facts["by"]): Facts {
    const { root, checkout } = this;
    return { ...occasion, id: shortId("chk"), by, root, checkout, unprotected: [], contested: [] };
  }

  /** `chains` are from when the command began. Without them, every change is contested. */
  async #close(open: Checkpoint, chains: Chains | undefined): Promise<Checkpoint> {
    const { store } = this;
    if (!open.before || !open.skipped) return open;
    const before = { tree: open.before, skipped: open.skipped };
    const after = await this.#rescan(open, before);
    if ("unscanned" in after) {
      const lost = { skipped: undefined, unprotected: wholeWorkspace(after.unscanned) };
      return store.transact((draft) => amendCheckpoint(draft, open, lost));
    }
    // Asked first, so that a command that ends just now is seen in one way or the other.
    const isAlone = chains && !isShared(store, (await this.#driven?.()) ?? [], open);
    const others = chains && othersSince(store, chains, open);
    const { changes, contested } = attribute(store, before, after.tree, others ?? []);
    return store.transact((draft) =>
      amendCheckpoint(draft, open, {
        before: sideOf(draft, changes, "before"),
        after: sideOf(draft, changes, "after"),
        skipped: undefined,
        unprotected: unprotectedBetween(before.skipped, after.skipped),
        contested: isAlone && others ? contested : changes.map(({ path }) => path),
      }),
    );
  }

  /** There is no `tree` if the command removed the workspace, and with it every file. */
  async #rescan(
    open: Checkpoint,
    since: Snapshot,
  ): Promise<Snapshot | Unscanned | { tree: undefined; skipped: [] }> {
    if (!this.holds(open))
      return { unscanned: `${open.root} is no longer this session's workspace` };
    if (!isInPlace(this.root)) return { tree: undefined, skipped: [] };
    return this.#scan({ since }).catch((error: unknown) => ({
      unscanned: `The workspace could not be scanned (${messageOf(error)})`,
    }));
  }

  #scan(options: ScanOptions): Promise<Snapshot | Unscanned> {
    return "unscanned" in this.#scanner
      ? Promise.resolve(this.#scanner)
      : this.#scanner.scan(options);
  }
}
