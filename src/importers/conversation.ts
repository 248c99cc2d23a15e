/** Decides, for each branch of a conversation, what is new and which session takes it. */

import { hasCode } from "../base/errors.ts";
import { readTranscript } from "../sessions/lookup.ts";
import { Ownership } from "../sessions/ownership.ts";
import type { Store } from "../store/store.ts";
import { extendSession, startSession, type Branch, type ImportContext } from "./branch.ts";
import { Family, type Stored } from "./family.ts";
import type { Conversation, SourceRecord } from "./importer.ts";

export type Outcome = "imported" | "updated" | "unchanged";

interface Options {
  dryRun: boolean;
  /** Hears of each session once it is durable, so a later failure hides none. */
  note: (id: string, outcome: Outcome) => void;
}

const PATIENCE_MS = 10 * 60_000;

/**
 * New records extend the session that ends with their parent. If none does, or that session has a
 * driver, they start a fork. Nothing stored is ever replaced.
 */
export async function importConversation(
  context: ImportContext,
  format: string,
  conversation: Conversation,
  options: Options,
): Promise<void> {
  const family = new Family(context.store, format, conversation);
  const work = () => importBranches(context, family, conversation, options);
  // Without the lock, two imports of one file would take each other for drivers, and fork.
  const lock = `import-${family.mainId.slice(-1)}`;
  await (options.dryRun ? work() : context.store.withLock(lock, work, { patienceMs: PATIENCE_MS }));
}

async function importBranches(
  context: ImportContext,
  family: Family,
  conversation: Conversation,
  { dryRun, note }: Options,
): Promise<void> {
  const { store } = context;
  const ownership = new Ownership(store);
  const changed = new Set<string>();
  /** What earlier branches have added, or would have in a dry run. */
  const added = new Set<SourceRecord>();

  async function extend(branch: Branch, after: Stored): Promise<boolean> {
    if (changed.has(after.session)) return false;
    if (dryRun) {
      return (await ownership.presence())(after.session) === "idle" && endsWith(store, after);
    }
    const lease = await ownership.take(after.session).catch((error: unknown) => {
      if (!hasCode(error, "SESSION_DRIVEN")) throw error;
    });
    try {
      if (!lease || !endsWith(store, after)) return false;
      await extendSession(context, branch, after.session);
      return true;
    } finally {
      await lease?.release();
    }
  }

  family.load(family.mainId);
  for (const leaf of conversation.leaves) {
    const path = pathTo(leaf);
    const start = path.findIndex((record) => !added.has(record) && !family.find(record));
    const first = path[start];
    if (!first) continue;

    const branch = { conversation, family, path, start };
    const after = first.parent && family.find(first.parent);
    if (after && (await extend(branch, after))) {
      changed.add(after.session);
      note(after.session, "updated");
    } else {
      const isMain = family.sessions.size + changed.size === 0;
      const id = isMain ? family.mainId : family.forkId(first);
      if (!dryRun) await startSession(context, branch, id, after);
      changed.add(id);
      note(id, "imported");
    }
    for (const record of path.slice(start)) added.add(record);
  }
  for (const id of family.sessions) if (!changed.has(id)) note(id, "unchanged");
}

function endsWith(store: Store, { session, last }: Stored): boolean {
  const { tip, pending } = readTranscript(store, session);
  return !pending && tip.state.progress.next_seq === last + 1;
}

function pathTo(leaf: SourceRecord): SourceRecord[] {
  const path: SourceRecord[] = [];
  for (let record: SourceRecord | undefined = leaf; record; record = record.parent) {
    path.push(record);
  }
  return path.reverse();
}
