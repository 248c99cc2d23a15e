/** Where a home's space goes. An object that several things share counts for the first of them. */

import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.ts";
import { paced } from "../base/pace.ts";
import { pageSize } from "../base/page.ts";
import { compareText } from "../base/text.ts";
import type { Holdings } from "../purge/holdings.ts";
import { PENDING_REFS, SESSION_REFS, THREAD_REFS } from "../sessions/names.ts";
import { treeOf } from "../store/branch.ts";
import { readCommit } from "../store/objects/commit.ts";
import type { Oid } from "../store/objects/object.ts";
import { findPath } from "../store/objects/tree.ts";
import { walkObjects } from "../store/objects/walk.ts";
import { CHECKPOINT_REFS } from "../workspace/checkpoints.ts";
import { WORKSPACE_REFS } from "../workspace/scan/scanner.ts";

export interface StatsOptions {
  /** How many of the largest sessions to list: 10 by default, and 0 for all. */
  limit?: number | undefined;
  signal?: AbortSignal | undefined;
}

type Owned = "sessions" | "attachments" | "memory" | "checkpoints";
type Shares = Record<Owned, number>;
export type SpaceKind =
  Owned | "threads" | "unreachable" | "journal" | "other" | "indexes" | "worktrees";

/** Every size is in bytes on disk. Lists have the largest first. */
export interface Stats {
  bytes: number;
  kinds: Record<SpaceKind, number>;
  projects: { id: string; name: string; session_count: number; bytes: number; kinds: Shares }[];
  sessions: {
    id: string;
    handle: string;
    label: string;
    project: string;
    removed: boolean;
    bytes: number;
    kinds: Shares;
  }[];
  /** Refs that could not be followed to their end. The rest of them counts as unreachable. */
  damaged: string[];
}

/** In the order in which they claim objects. What follows a prefix names the owner. */
const CLAIMS: [prefix: string, kind: SpaceKind][] = [
  [SESSION_REFS, "sessions"],
  [PENDING_REFS, "sessions"],
  [THREAD_REFS, "threads"],
  ["refs/heads/memory/", "memory"],
  ["refs/heads/parts/", "memory"],
  ["refs/heads/dreams/", "memory"],
  [CHECKPOINT_REFS, "checkpoints"],
  [WORKSPACE_REFS, "checkpoints"],
  ["refs/", "other"],
];

const noShares = (): Shares => ({ sessions: 0, attachments: 0, memory: 0, checkpoints: 0 });
const sum = (sizes: object) => (Object.values(sizes) as number[]).reduce((a, b) => a + b, 0);
const largestFirst = <T extends { id: string; bytes: number }>(items: T[]) =>
  items.sort((a, b) => b.bytes - a.bytes || compareText(a.id, b.id));

export async function stats(holdings: Holdings, options: StatsOptions): Promise<Stats> {
  const { store, projects, catalog, home, indexFolder } = holdings;
  const limit = pageSize({ limit: options.limit ?? 10 });
  const listings = await catalog.recent(undefined, () => true, Infinity);
  // Beside a sweep, a chain that it has just cut would look damaged.
  const count = () => shareOut(holdings, options.signal);
  const { kinds, owners, damaged } = await store.withoutSweep(count, options.signal);
  kinds.indexes = bytesBelow(indexFolder);
  kinds.worktrees = bytesBelow(join(home, "worktrees"));

  const current = new Map<string, string>();
  const byProject = new Map<string, Stats["projects"][number]>();
  for (const { id, name, includes, folders } of store.exists ? projects.list() : []) {
    byProject.set(id, { id, name, session_count: 0, bytes: 0, kinds: noShares() });
    for (const owner of [id, ...includes, ...folders]) current.set(owner, id);
  }
  const credit = (owner: string, shares: Shares) => {
    const id = current.get(owner) ?? owner;
    if (!byProject.has(id) && id.startsWith("prj_"))
      byProject.set(id, { id, name: id, session_count: 0, bytes: 0, kinds: noShares() });
    const project = byProject.get(id);
    if (!project) return undefined;
    for (const kind of Object.keys(shares) as Owned[]) project.kinds[kind] += shares[kind];
    project.bytes += sum(shares);
    return project;
  };
  for (const [owner, shares] of owners) credit(owner, shares);
  const sessions = listings.map(({ summary: { id, handle, label, removed, ...summary } }) => {
    const shares = owners.get(id) ?? noShares();
    const project = credit(summary.project, shares);
    if (project) project.session_count++;
    const size = { bytes: sum(shares), kinds: shares };
    return { id, handle, label, project: project?.id ?? summary.project, removed, ...size };
  });
  return {
    bytes: sum(kinds),
    kinds,
    projects: largestFirst([...byProject.values()]),
    sessions: largestFirst(sessions).slice(0, limit),
    damaged,
  };
}

/** An owner is a session, a project, or the folder that a chain of scans is of. */
async function shareOut({ store }: Holdings, signal: AbortSignal | undefined) {
  const { sizes, objects, journal, total } = await store.space();
  const [snapshot, reader] = [store.snapshot(), store.lasting()];
  const kinds: Stats["kinds"] = {
    ...{ ...noShares(), threads: 0, unreachable: objects, journal },
    ...{ other: Math.max(0, total - objects - journal), indexes: 0, worktrees: 0 },
  };
  const owners = new Map<string, Shares>();
  const damaged = new Set<string>();
  const seen = new Set<Oid>();

  function* claim(tip: Oid | undefined, kind: SpaceKind, owner: string) {
    const shares = owners.get(owner) ?? noShares();
    owners.set(owner, shares);
    for (const [oid] of walkObjects(reader, tip ? [tip] : [], seen)) {
      const bytes = sizes.get(oid) ?? 0;
      kinds[kind] += bytes;
      kinds.unreachable -= bytes;
      if (kind in shares) shares[kind as Owned] += bytes;
      yield;
    }
  }
  function* claimAll() {
    for (const [prefix, kind] of CLAIMS) {
      // Ids start with their time, so an original comes before its forks.
      for (const [ref, tip] of [...snapshot.list(prefix)].sort(([a], [b]) => compareText(a, b))) {
        try {
          const root =
            prefix === WORKSPACE_REFS ? readCommit(reader, tip).trailers.Root : undefined;
          const owner = root ?? ref.slice(prefix.length);
          if (kind === "sessions")
            yield* claim(findPath(reader, treeOf(reader, tip), "blobs"), "attachments", owner);
          yield* claim(tip, kind, owner);
        } catch (error) {
          if (!hasCode(error, "DAMAGED")) throw error;
          damaged.add(ref);
        }
      }
    }
  }
  await paced(claimAll(), signal);
  return { kinds, owners, damaged: [...damaged] };
}

/** It follows no link, and passes over what has gone or may not be read. */
function bytesBelow(path: string): number {
  try {
    const stats = lstatSync(path);
    if (!stats.isDirectory()) return stats.size;
    return sum(readdirSync(path).map((name) => bytesBelow(join(path, name))));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES")) return 0;
    throw error;
  }
}
