import { join } from "node:path";
import type { OnWarning } from "../base/warning.ts";
import { Redactor } from "../secrets/redactor.ts";
import { livePendingRefs } from "../sessions/ownership.ts";
import type { Disk } from "../store/disk/disk.ts";
import { Store } from "../store/store.ts";

export interface ReverieOptions {
  /** The folder that holds `store.git`. The first write makes it. */
  home: string;
  /** The folder to work from, which decides the current project. The process's own by default. */
  cwd?: string | undefined;
  /** The user's home folder, which is kept from becoming the project of the folders below it. */
  userHome?: string | undefined;
  /** Milliseconds since the epoch. */
  clock?: (() => number) | undefined;
  /** Hears of trouble that did not stop the work. Without it, that goes unsaid. */
  onWarning?: OnWarning | undefined;
  /**
   * Whether recognisable credentials are kept from the store and from models. They are by default.
   * A function is asked whenever one is found.
   */
  redact?: boolean | (() => boolean) | undefined;
  /** Values of 12 characters or more to redact wherever they occur, even if `redact` is false. */
  secrets?: readonly (string | undefined)[] | undefined;
  /** @internal Stands in for the file system under `store.git`. Worker threads do not use it. */
  disk?: Disk | undefined;
}

/** @internal The store in `home`, an absolute path, with what it needs of the layers above it. */
export function openStore(home: string, options: ReverieOptions): Store {
  const { clock, onWarning, redact, secrets, disk } = options;
  const store: Store = new Store({
    gitDir: join(home, "store.git"),
    disk,
    clock,
    onWarning,
    redactor: new Redactor({ recognises: redact, known: secrets }),
    passingRefs: () => livePendingRefs(store),
    beforeSweep: async (signal) =>
      (await import("../care/doctor/guard.ts")).requireIntact(home, store.disk, signal),
  });
  return store;
}
