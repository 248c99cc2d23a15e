/** What memory cannot tell of dreams: which are running, and which came to nothing. */

import { messageOf } from "../../base/errors.ts";
import { shortId } from "../../base/ids.ts";
import { oneLine } from "../../base/text.ts";
import { readDocument, writeDocument } from "../../store/document.ts";
import type { RefReader } from "../../store/draft.ts";
import type { Store } from "../../store/store.ts";

export interface DreamRun {
  id: string;
  outcome: "running" | "failed" | "cancelled";
  at: string;
  summary: string;
}

const CLAIMS = "dreams";
const UNFINISHED_REFS = "refs/local/unfinished-dreams/";
const MOST_KEPT = 20;

/** Runs a dream under a new id. The caller holds the project's lock on dreaming. */
export async function watchDream<T>(
  store: Store,
  project: string,
  signal: AbortSignal | undefined,
  dream: (id: string) => Promise<T>,
): Promise<T> {
  const at = new Date(store.now()).toISOString();
  const run: DreamRun = { id: shortId("dream"), outcome: "running", at, summary: "" };
  const taken = await store.claims<DreamRun>(CLAIMS).take(project, run);
  try {
    return await dream(run.id);
  } catch (error) {
    const ending = signal?.aborted
      ? { outcome: "cancelled", summary: "It changed nothing." }
      : { outcome: "failed", summary: oneLine(store.redactor.text(messageOf(error)), 200) };
    await store
      .transact((draft) => {
        const runs = [{ ...run, ...ending }, ...unfinishedIn(draft, project)];
        writeDocument(draft, UNFINISHED_REFS + project, runs.slice(0, MOST_KEPT));
      })
      // The dream's own failure is the one to report, and may be why this cannot be written.
      .catch(() => undefined);
    throw error;
  } finally {
    if ("claim" in taken) await taken.claim.release();
  }
}

export async function dreamRuns(store: Store, projects: readonly string[]): Promise<DreamRun[]> {
  const running = await store.claims<DreamRun>(CLAIMS).holders();
  return projects.flatMap((id) => [running.get(id) ?? [], unfinishedIn(store, id)].flat());
}

function unfinishedIn(reader: RefReader, project: string): DreamRun[] {
  return (readDocument(reader, UNFINISHED_REFS + project) ?? []) as DreamRun[];
}
