/** A project's recent dreams and subagents. Their outcomes are worked out, and not stored. */

import { firstPage, pageSize, type Page, type PageOptions } from "../../base/page.ts";
import { compareText, plural } from "../../base/text.ts";
import { branchOf } from "../../memory/branches.ts";
import { undoneDreams } from "../../memory/dreams/standing.ts";
import { filteredHistory } from "../../memory/history.ts";
import type { Memory } from "../../memory/memory.ts";
import type { Site } from "../../memory/site.ts";
import { readTranscript } from "../../sessions/lookup.ts";
import { drivenSessions } from "../../sessions/ownership.ts";
import type { Listing, SessionIndex } from "../../sessions/summary.ts";
import { dreamRuns, type DreamRun } from "./dream-runs.ts";
import { passOverDamage } from "../../store/pass-over.ts";

export type Activity = { id: string; at: string; summary: string } & (
  | { kind: "dream"; outcome: DreamRun["outcome"] | "merged" | "waiting_for_review" | "undone" }
  | {
      kind: "subagent";
      outcome: "running" | "completed" | "interrupted";
      handle: string;
      parent: string | null;
    }
);

/** What is running comes first, and then the latest. */
export async function recentActivity(
  memory: Memory,
  index: SessionIndex,
  options: PageOptions,
): Promise<Page<Activity>> {
  const { site } = memory;
  const most = pageSize(options) + 1;
  const runs = await dreamRuns(site.store, site.family());
  const all: Activity[] = [
    ...runs.map((run) => ({ kind: "dream" as const, ...run })),
    ...committedDreams(memory, most),
    ...(await subagents(site, index, most)),
  ];
  const rank = ({ outcome }: Activity) => (outcome === "running" ? 0 : 1);
  // A dream that is just ending is there twice, and its later entry holds.
  const distinct = [...new Map(all.map((one) => [one.id, one])).values()];
  return firstPage(
    distinct.sort((a, b) => rank(a) - rank(b) || compareText(b.at, a.at)),
    options,
  );
}

function committedDreams({ site, candidates }: Memory, most: number): Activity[] {
  const { store } = site;
  const project = site.project();
  const history = filteredHistory(store, [branchOf(store, project, "project")], { kind: "dream" });
  const merges = firstPage(history, { limit: most === Infinity ? 0 : most }).items;
  const oldest = merges.at(-1);
  const undone = oldest && undoneDreams(store, project, Date.parse(oldest.at));
  const waiting = candidates.list({ limit: 0 }).items;

  const merged = merges.map(({ dream, revision, at, summary }): Activity => {
    const count = waiting.filter(({ origin }) => origin.dream === dream).length;
    const standing = count > 0 ? "waiting_for_review" : "merged";
    return {
      kind: "dream",
      id: dream ?? revision,
      outcome: undone?.has(dream) ? "undone" : standing,
      at,
      summary:
        summary.replace(/^Merge \w+: /, "") +
        (count > 0 ? `; ${plural(count, "candidate")} to review` : ""),
    };
  });
  const held = waiting
    .filter(({ kind }) => kind === "dream")
    .map(({ id, created_at: at, description: summary }): Activity => {
      return { kind: "dream", id, outcome: "waiting_for_review", at, summary };
    });
  return [...merged, ...held];
}

async function subagents(site: Site, index: SessionIndex, most: number): Promise<Activity[]> {
  const { store } = site;
  const isSubagent = ({ summary: { id, source, parent, removed } }: Listing) =>
    source === "subagent" &&
    parent !== null &&
    !removed &&
    passOverDamage(
      store.warn,
      `Session ${id}`,
      () => readTranscript(store, id).state.imported_from === undefined,
    ) === true;
  const listings = await index.children(site.family(), isSubagent, most);
  const driven = await drivenSessions(store);
  return listings.flatMap(
    ({ summary: { id, handle, parent, label, updated_at: at } }) =>
      passOverDamage(store.warn, `Session ${id}`, (): Activity => {
        const transcript = readTranscript(store, id);
        const last = transcript.pending ? undefined : transcript.turns({ limit: 1 }).items[0];
        const outcome = driven.includes(id) ? "running" : (last?.settlement ?? "interrupted");
        return { kind: "subagent", id, outcome, at, summary: label, handle, parent };
      }) ?? [],
  );
}
