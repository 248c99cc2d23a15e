import { explainSystemError, hasCode, messageOf, ReverieError } from "../base/errors.ts";
import type { OnWarning } from "../base/warning.ts";
import { withLock } from "./disk/lock.ts";
import { fold, type FoldContext } from "./fold.ts";
import type { Changes } from "./journal/record.ts";
import { deflateAhead } from "./packs/deflate.ts";
import { packsToMerge, repack } from "./packs/repack.ts";

/** Every process that opens the store reads the whole journal, so it must stay short. */
const JOURNAL_LIMIT_BYTES = 16 << 20;
const FOLD_DELAY_MS = 1000;

type Context = FoldContext & { onWarning: OnWarning };

/** Decides when to fold and repack. Neither is needed for safety, so a failure is a warning. */
export class Upkeep {
  readonly #context: Context;
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> | undefined;
  #unfolded = false;
  /** Raised while folds fail, so that not every write tries again. */
  #limit = JOURNAL_LIMIT_BYTES;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Notes that this process journalled `changes`. */
  appended({ objects, refs }: Changes): void {
    for (const object of objects.values()) deflateAhead(object);
    for (const name of refs.keys()) {
      this.#unfolded = true;
      if (!name.startsWith("refs/heads/")) continue;
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        void this.#idle().then(() => this.#start());
      }, FOLD_DELAY_MS).unref();
    }
    if ((this.#context.view.journal?.size ?? 0) > this.#limit) this.#start();
  }

  /** Folds now, then repacks if that is due. */
  async run(): Promise<void> {
    const { disk, layout } = this.#context;
    try {
      this.#unfolded = false;
      await withLock(disk, layout.lock("fold"), () => fold(this.#context));
      await this.#repackIfDue();
    } catch (error) {
      this.#unfolded = true;
      throw explainSystemError(error, layout.gitDir);
    }
  }

  /** Folds what this process wrote, and leaves nothing running. */
  async finish(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#idle();
    this.#start();
    await this.#idle();
    this.#unfolded = false;
  }

  async #idle(): Promise<void> {
    while (this.#running) await this.#running;
  }

  #start(): void {
    if (this.#running || !this.#unfolded) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#running = this.#runOrWarn().finally(() => (this.#running = undefined));
  }

  async #runOrWarn(): Promise<void> {
    try {
      await this.run();
      this.#limit = JOURNAL_LIMIT_BYTES;
    } catch (error) {
      this.#limit = (this.#context.view.journal?.size ?? 0) + JOURNAL_LIMIT_BYTES;
      this.#context.onWarning({
        message: `What was written is safe, but the store could not be tidied. ${messageOf(error)}`,
        ...(error instanceof ReverieError && { hint: error.hint }),
      });
    }
  }

  async #repackIfDue(): Promise<void> {
    const { disk, layout, view } = this.#context;
    view.objectFiles.rescan();
    if (packsToMerge(disk, view.objectFiles).length === 0) return;
    try {
      const merge = () => repack(disk, view.objectFiles);
      await withLock(disk, layout.lock("repack"), merge, { patienceMs: 0 });
    } catch (error) {
      // Another process is at it already.
      if (!hasCode(error, "BUSY")) throw error;
    }
  }
}
