import { join } from "node:path";
import { explainSystemError, unlessMissing } from "../base/errors.ts";
import type { Disk, DiskFile } from "./disk/disk.ts";
import { ensureFolder, listFolder, readAll, removeFile, withFile } from "./disk/files.ts";
import { withLock } from "./disk/lock.ts";
import type { Layout } from "./layout.ts";

/** Sole use of a name, until it is released or its process ends. */
export interface Claim<Holder> {
  /** Changes what others are told about the holder. It does nothing after a release. */
  describe(holder: Holder): Promise<void>;
  /** Safe to call again. */
  release(): Promise<void>;
}

/**
 * Named claims that say who holds them. Each is a kernel lock on a file of that name. Taking,
 * describing, releasing and looking all pass one gate, so a look never makes a claim seem held
 * and a released claim's file can safely go.
 */
export class Claims<Holder> {
  readonly #disk: Disk;
  readonly #folder: string;
  readonly #gate: string;

  constructor(disk: Disk, layout: Layout, kind: string) {
    this.#disk = disk;
    this.#folder = join(layout.claims, kind);
    this.#gate = layout.lock(`${kind}-claims`);
  }

  /** Takes the claim, or reports who has it. It never waits for a holder. */
  take(name: string, holder: Holder): Promise<{ claim: Claim<Holder> } | { heldBy: Holder }> {
    return this.#throughGate(() => {
      const heldBy = this.#holderOf(name);
      if (heldBy) return { heldBy };

      const path = join(this.#folder, name);
      ensureFolder(this.#disk, this.#folder);
      const file = this.#disk.open(path, "replace");
      try {
        if (!file.tryLock("exclusive")) throw new Error(`${path} was locked outside its gate`);
        file.write(0, encode(holder));
      } catch (error) {
        file.close();
        throw error;
      }
      return { claim: this.#claim(path, file) };
    });
  }

  /** Runs `work`, telling it who holds `name`. Nobody takes or releases a claim meanwhile. */
  inspect<T>(name: string, work: (holder: Holder | undefined) => Promise<T>): Promise<T> {
    return this.#throughGate(() => work(this.#holderOf(name)));
  }

  /** As {@link inspect}, for work that asks about many names. */
  inspectAll<T>(work: (isHeld: (name: string) => boolean) => Promise<T>): Promise<T> {
    return this.#throughGate(() => work((name) => this.#holderOf(name) !== undefined));
  }

  /** Every claim that is held now. It needs no write access. */
  async holders(): Promise<Map<string, Holder>> {
    const held = new Map<string, Holder>();
    const look = () => {
      for (const { name } of listFolder(this.#disk, this.#folder)) {
        const holder = this.#holderOf(name);
        if (holder) held.set(name, holder);
      }
    };
    await this.#explaining(async () => {
      if (listFolder(this.#disk, this.#folder).length === 0) return;
      await withLock(this.#disk, this.#gate, look, { mode: "shared" });
    });
    return held;
  }

  #throughGate<T>(work: () => T | Promise<T>): Promise<T> {
    return this.#explaining(() => withLock(this.#disk, this.#gate, work));
  }

  async #explaining<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw explainSystemError(error, this.#folder);
    }
  }

  #holderOf(name: string): Holder | undefined {
    return unlessMissing(() =>
      withFile(this.#disk, join(this.#folder, name), "read", (file) =>
        file.tryLock("shared") ? undefined : decode(readAll(file)),
      ),
    ) as Holder | undefined;
  }

  #claim(path: string, file: DiskFile): Claim<Holder> {
    // Once released, both the path and the file's descriptor may belong to someone else.
    let releasing: Promise<void> | undefined;
    const remove = () => removeFile(this.#disk, path);
    return {
      describe: (holder) =>
        this.#throughGate(() => {
          if (!releasing) file.write(0, encode(holder));
        }),
      release: () => (releasing ??= this.#throughGate(remove).finally(() => file.close())),
    };
  }
}

function encode(holder: unknown): Buffer {
  return Buffer.from(`${JSON.stringify(holder)}\n`);
}

/** Only the first line counts: a longer, earlier description may show beyond it. */
function decode(bytes: Buffer): unknown {
  return JSON.parse(bytes.toString("utf8", 0, bytes.indexOf("\n")));
}
