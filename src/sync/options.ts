import type { MergeReport } from "./merge/report.ts";
import type { ReceiveOptions } from "./receive.ts";
import type { Environment } from "./wire/connection.ts";

export interface SyncOptions extends Pick<ReceiveOptions, "confirmPurge"> {
  /** A URL, `host:path` or the path of a bare repository. Without it, each remembered remote. */
  remote?: string | undefined;
  /** Limits that remote to these projects, now and later: ids, names or folders. */
  projects?: readonly string[] | undefined;
  /** Is asked before the first push to a remote. Without a yes, nothing is sent. */
  confirm?: ((leaving: Leaving) => boolean | Promise<boolean>) | undefined;
  /** Agrees to pushes beforehand, even if this sync has none. `confirm` can still refuse one. */
  approve?: boolean | undefined;
  /** Replaces the remote's branches that still hold something purged. */
  publishPurge?: boolean | undefined;
  /** Only lists the remote's branches, and says what differs. */
  dryRun?: boolean | undefined;
  /** The environment of git and ssh, and where credentials are looked for. Empty by default. */
  env?: Environment | undefined;
  /** How long a remote may stay silent. Two minutes by default. */
  patienceMs?: number | undefined;
  /** A larger push is split. */
  pushBytes?: number | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: SyncProgress) => void) | undefined;
}

/** `fetching` counts bytes and has no total, `checking` objects, and `pushing` branches. */
export interface SyncProgress {
  phase: "fetching" | "checking" | "pushing";
  done: number;
  total: number | null;
}

export interface Leaving {
  remote: string;
  /** False if the remote is limited to projects. */
  whole_store: boolean;
  projects: { id: string; name: string }[];
  sessions: number;
  threads: number;
  /** Notes and dreams that wait for review. */
  candidates: number;
  user_memory: boolean;
  branches: string[];
}

/** Branches are named without `refs/heads/`. */
export interface SyncReport {
  remote: string;
  projects: string[] | null;
  fetched: { branches: string[]; bytes: number };
  merge: MergeReport;
  /** How many purges that were made elsewhere were carried out here. */
  purges_applied: number;
  /** `forced` are those of `branches` that published a purge. */
  pushed: { branches: string[]; forced: string[]; bytes: number };
  /** The remote's branches that still hold something purged. Nothing was pushed to them. */
  held_back: string[];
  /** In a dry run, what would be pushed if nothing were fetched. */
  leaving?: Leaving;
}
