import { shownBytes } from "../../base/bytes.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { Warning } from "../../base/warning.ts";
import type { MergeReport } from "../../sync/merge/report.ts";
import type { Leaving, SyncReport } from "../../sync/options.ts";

const LONGEST_LINE = 400;
const MOST_NAMED = 10;

export function leavingLines(leaving: Leaving): string[] {
  const { projects, sessions, threads, candidates, user_memory, whole_store } = leaving;
  const names = projects.map(({ name }) => oneLine(name, 60));
  return [
    sessions > 0 && `${plural(sessions, "session")}, with all tool output, even if removed`,
    threads > 0 && `${plural(threads, "thread")} of agent frameworks`,
    names.length > 0 && `the notes and tasks of ${plural(names.length, "project")}: ${some(names)}`,
    candidates > 0 && `${plural(candidates, "change")} to memory waiting for review`,
    user_memory && "your own memory, which is about you",
    whole_store ? "later, all else that you keep here" : "nothing of your own memory",
    `unredacted: models' signed reasoning${whole_store ? ", and threads unless their adapter redacts" : ""}`,
  ].flatMap((line) => (line ? `- ${line}` : []));
}

export function reportLines(report: SyncReport): string[] {
  const { remote, fetched, pushed, leaving, purges_applied: purges } = report;
  if (leaving) {
    const [down, up] = [branches(fetched.branches), branches(leaving.branches)];
    const sent = leaving.branches.length > 0 ? leavingLines(leaving) : [];
    return [`A sync with ${remote} would fetch ${down}, and push ${up} and any merges.`, ...sent];
  }
  const moved = (way: SyncReport["fetched"]) =>
    way.branches.length > 0 ? `${branches(way.branches)} (${shownBytes(way.bytes)})` : "nothing";
  const isQuiet = fetched.branches.length + pushed.branches.length + report.held_back.length === 0;
  return [
    isQuiet
      ? `Up to date with ${remote}.`
      : `${remote}: fetched ${moved(fetched)}, pushed ${moved(pushed)}.`,
    ...(purges > 0 ? [`Carried out ${plural(purges, "purge")} from another machine.`] : []),
    ...mergeLines(report.merge),
    ...(pushed.forced.length > 0
      ? [
          `Published a purge by replacing ${branches(pushed.forced)}. The remote keeps the old objects until it prunes them: run \`git gc --prune=now\` there, or ask its host.`,
        ]
      : []),
  ];
}

export function warningsOf({ remote, held_back, merge }: SyncReport): Warning[] {
  const stale = {
    message: `${remote} still holds something purged, so nothing was pushed to ${branches(held_back)}: ${some(held_back)}.`,
    hint: "`reverie sync --publish-purge` replaces them.",
  };
  return [
    ...(held_back.length > 0 ? [stale] : []),
    ...merge.deferred.map(({ branch, reason }) => ({
      message: `${branch} was left for a later sync. ${reason}`,
    })),
    ...merge.set_aside.map(({ branch, path }) => ({
      message: `${path} on ${branch} is malformed, and was left out of the merge.`,
    })),
  ];
}

export function mergeLines(merge: MergeReport): string[] {
  return [
    ...(merge.projects.length > 0
      ? [`New projects: ${some(merge.projects.map(({ name }) => name))}.`]
      : []),
    ...merge.forks.map(
      ({ session, handle, ours }) =>
        `${session} went on in two places. What ${ours ? "this" : "the other"} machine added is now the fork ${handle}.`,
    ),
    ...merge.threads.map(
      ({ thread, fork, ours }) =>
        `The thread ${thread} went on in two places. What ${ours ? "this" : "the other"} machine added is now ${fork}.`,
    ),
    ...merge.handles
      .slice(0, MOST_NAMED)
      .map(({ from, to }) => `The handle ${from} was taken twice. One is now ${to}.`),
    ...(merge.handles.length > MOST_NAMED
      ? [`${plural(merge.handles.length, "handle")} changed in all. --json lists them.`]
      : []),
    ...merge.other_projects.map(
      ({ id, name }) => `The remote also has ${name} (${id}), which is not synced here.`,
    ),
    ...merge.linked.map(({ project, into }) => `${project} is the same project as ${into}.`),
    ...merge.renumbered_tasks.map(
      ({ from, to, title }) => `Task ${from} is now task ${to}: ${title}`,
    ),
    ...merge.decided.map(({ branch, outcome }) => `${branch}: ${outcome}`),
    ...merge.candidates.map(({ id, description }) => `To review, ${id}: ${description}`),
  ].map((line) => oneLine(line, LONGEST_LINE));
}

function branches({ length }: readonly string[]): string {
  return `${length} branch${length === 1 ? "" : "es"}`;
}

function some(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
