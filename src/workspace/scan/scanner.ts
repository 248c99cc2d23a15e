import { hash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { explainSystemError, unlessMissing } from "../../base/errors.ts";
import { Pace } from "../../base/pace.ts";
import type { Draft } from "../../store/draft.ts";
import { firstParents, readCommit, writeCommit } from "../../store/objects/commit.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";
import { IgnoreRules } from "../ignore-rules.ts";
import type { RawPath } from "../paths.ts";
import { takeContents } from "./contents.ts";
import { heldBy } from "./held.ts";
import { Intake } from "./intake.ts";
import { LIMITS, Refusal, requireRoom, type Limits } from "./limits.ts";
import { Scout } from "./scout.ts";
import { thisMoment, wasClockSetBack, type Moment, type Seen } from "./seen.ts";
import type { Snapshot, Unscanned } from "./snapshot.ts";
import { loadStatCache, saveStatCache, type Scanned } from "./stat-cache.ts";
import { Walk } from "./walk.ts";

export interface ScannerOptions {
  store: Store;
  /** A real path. */
  root: string;
  /** Where reverie's home is, if that is below the root. */
  excluded: RawPath | undefined;
  /** For files that only save time, and may be deleted or damaged at any moment. */
  cacheFolder: string;
  limits?: Partial<Limits>;
}

export interface ScanOptions {
  /** An earlier scan. What it holds stays covered, even if it has since become ignored. */
  since?: Snapshot | undefined;
  signal?: AbortSignal | undefined;
}

/** Each workspace has a chain of commits, one for each tree that a scan found to be new. */
export const WORKSPACE_REFS = "refs/workspaces/";

const REFUSAL_STANDS_MS = 60_000;
/** How far down the chain a cache's tree is looked for. */
const OLDEST_CACHE_COMMITS = 4096;
/** Reading a file again costs about as much as saving this many paths to the cache. */
const PATHS_PER_READ = 100;
const BYTES_PER_READ = 32 << 10;

/** Takes snapshots of one workspace. Keep it: its next scan starts from what its last one saw. */
export class Scanner {
  readonly #options: ScannerOptions;
  readonly #limits: Limits;
  readonly #ref: string;
  readonly #cacheFile: string;
  readonly #scout: Scout;
  #last: Scanned | undefined;
  /** How much a new process would have to redo, as a number of small reads. */
  #unsaved = 0;
  #refused: { answer: Unscanned; outline: string; until: number } | undefined;

  constructor(options: ScannerOptions) {
    const id = hash("sha1", options.root).slice(0, 20);
    this.#options = options;
    this.#limits = { ...LIMITS, ...options.limits };
    this.#scout = new Scout(options.root);
    this.#ref = WORKSPACE_REFS + id;
    this.#cacheFile = join(options.cacheFolder, id);
  }

  /** A refusal stands for a minute, unless the root's own names or ignore rules change. */
  async scan({ since, signal }: ScanOptions = {}): Promise<Snapshot | Unscanned> {
    const { root } = this.#options;
    const pace = new Pace(signal);
    const refused = this.#refused;
    try {
      if (refused && performance.now() < refused.until && refused.outline === outlineOf(root))
        return refused.answer;
      this.#refused = undefined;
      return await this.#scan(since, pace);
    } catch (error) {
      if (!(error instanceof Refusal)) throw explainSystemError(error, root);
      const answer = { unscanned: error.message };
      const until = performance.now() + REFUSAL_STANDS_MS;
      this.#refused = { answer, outline: outlineOf(root), until };
      return answer;
    }
  }

  async #scan(since: Snapshot | undefined, pace: Pace): Promise<Snapshot> {
    const { store, root, excluded } = this.#options;
    const [limits, start] = [this.#limits, thisMoment()];
    const old = this.#trusted(start);
    const trip = old && this.#scout.send(old);
    const walk = new Walk({
      root,
      excluded,
      limits,
      start,
      pace,
      trip,
      isHeld: heldBy(store, since),
    });
    const top = await walk.run(old).finally(() => trip?.end());
    const staleBytes = walk.staleFiles.reduce((sum, { seen }) => sum + seen.size, 0);
    requireRoom(limits, store.gitDir, staleBytes);

    const intake = new Intake(store);
    await takeContents(root, walk, intake, pace);
    const tree = top.oid as Oid;
    await intake.commit((draft) => this.#extendChain(draft, tree));

    this.#last = { top, start };
    this.#unsaved += walk.staleFiles.length + staleBytes / BYTES_PER_READ;
    if (this.#unsaved * PATHS_PER_READ > walk.entries) {
      saveStatCache(this.#cacheFile, this.#last);
      this.#unsaved = 0;
    }
    return { tree, skipped: walk.skipped };
  }

  /** What was last seen, provided that this store's chain still keeps the objects that it names. */
  #trusted(start: Moment): Seen | undefined {
    const { store } = this.#options;
    const last = this.#last ?? loadStatCache(this.#cacheFile);
    if (!last || wasClockSetBack(last.start, start)) return undefined;
    let behind = 0;
    for (const [, { tree }] of firstParents(store, store.ref(this.#ref))) {
      if (tree === last.top.oid) return last.top;
      if (++behind > OLDEST_CACHE_COMMITS) break;
      this.#unsaved++;
    }
    return undefined;
  }

  #extendChain(draft: Draft, tree: Oid): void {
    const head = draft.ref(this.#ref);
    if (head && readCommit(draft, head).tree === tree) return;
    const commit = writeCommit(draft, {
      tree,
      parents: head ? [head] : [],
      time: this.#options.store.now(),
      subject: "Scan",
      trailers: { Root: this.#options.root },
    });
    draft.update(this.#ref, { from: head, to: commit });
  }
}

/** What a user would change first, to bring a workspace within the limits. */
function outlineOf(root: string): string {
  const names = unlessMissing(() => readdirSync(root, "latin1"));
  return names ? [IgnoreRules.forRoot(root).fingerprint, ...names].join("/") : "";
}
