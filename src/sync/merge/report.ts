/** What taking in another store's branches did. Branches are named without `refs/heads/`. */

import type { SessionsReport } from "./sessions/take-in-sessions.ts";

export interface MergeReport extends Pick<SessionsReport, "forks" | "threads" | "handles"> {
  /** Branches that were new here, that only moved forward, and that needed a merge. */
  added: string[];
  advanced: string[];
  merged: string[];
  /** Branches that were left as they are. They are not offered to the other side either. */
  deferred: { branch: string; reason: string }[];
  /** What now waits for review. */
  candidates: { id: string; cause: "conflict" | "shared"; description: string }[];
  /** Conflicts that a rule decided, each in a sentence. */
  decided: { branch: string; outcome: string }[];
  renumbered_tasks: { project: string; from: number; to: number; title: string }[];
  /** Projects that were new here, and those that turned out to be one. */
  projects: { id: string; name: string }[];
  linked: { project: string; into: string }[];
  /** What a shared remote has besides the projects that it is limited to here. */
  other_projects: { id: string; name: string }[];
  /** Malformed files, which stay in history and were left out of the result. */
  set_aside: { branch: string; path: string }[];
}

export function emptyReport(): MergeReport {
  return {
    added: [],
    advanced: [],
    merged: [],
    deferred: [],
    candidates: [],
    decided: [],
    renumbered_tasks: [],
    projects: [],
    linked: [],
    other_projects: [],
    set_aside: [],
    forks: [],
    threads: [],
    handles: [],
  };
}

export function branchName(ref: string): string {
  return ref.replace(/^refs\/heads\//, "");
}
