/** Undoing one dream, and nothing that came after it. */

import { ReverieError } from "../../base/errors.ts";
import { bareOf, startsId } from "../../base/ids.ts";
import { onlyMatch } from "../../base/selection.ts";
import { quote } from "../../base/text.ts";
import type { Draft, RefReader } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { Store } from "../../store/store.ts";
import { branchOf, type Branch } from "../branches.ts";
import { allChangesBetween, changesOf, isPartChange, treeWith, type Change } from "../changes.ts";
import { changedSince, conflictError, isSame, type Conflict } from "../merge.ts";
import type { Note } from "../note.ts";
import { subjectIn } from "../notes.ts";
import { DEFAULT_MAX_PARTS } from "../parts/membership.ts";
import type { Candidate } from "../review/candidate.ts";
import { sideBranches } from "../review/queue.ts";
import { SIDE_REFS } from "../review/side-branch.ts";
import { verdictOn, verdictsMatching } from "../review/verdicts.ts";
import { commitRevision, readRevision, revisionsFrom, type Revision } from "../revisions.ts";
import { standingWork } from "./standing.ts";

export interface UndoOptions {
  /** The dream's id, or a unique start of that or of its merge's. By default, the latest. */
  dream?: string | undefined;
  /** Looks for the latest only among the dreams that read this session last. */
  session?: string | undefined;
  /** Leaves the notes that have been changed since as they are, and undoes the rest. */
  keepEdits?: boolean | undefined;
  maxParts?: number | undefined;
}

export interface UndoReport {
  dream: string;
  /** The compensating commit on the project's branch. Reverting it brings the whole dream back. */
  revision: string;
  changes: Change[];
  /** What `keepEdits` left as it is. */
  kept: Conflict[];
}

/** A dream, when it ended, and the session that it read last. */
type Dream = Pick<Revision, "dream" | "at" | "session">;

export function findDream(store: Store, project: string, options: UndoOptions): Dream {
  const { dream: selector, session } = options;
  const found =
    selector === undefined ? latestDream(store, project, session) : named(store, project, selector);
  if (found) return found;
  const message =
    selector === undefined
      ? "There is no dream to undo."
      : `No dream of this project matches ${quote(selector)}.`;
  throw new ReverieError("NOT_FOUND", message, {
    hint: "`reverie memory history --kind dream` lists the dreams.",
  });
}

/** One compensating commit on the project's branch, and one on the user's if that was touched. */
export function undoDream(
  draft: Draft,
  project: string,
  { dream: id, at, session }: Dream,
  { keepEdits = false, maxParts = DEFAULT_MAX_PARTS }: UndoOptions,
  time: number,
): UndoReport {
  const [dream, since] = [id ?? "", Date.parse(at)];
  const plan = (branch: Branch) => {
    const work = [...standingWork(draft, branch, since)].filter((one) => one.dream === dream);
    return { branch, work, ...reversal(draft, branch, work) };
  };
  const [own, user] = [
    plan(branchOf(draft, project, "project")),
    plan(branchOf(draft, project, "user")),
  ];
  if (own.work.some(({ kind }) => kind === "undo-dream")) {
    throw new ReverieError("CONFLICT", `${dream} is already undone.`, {
      hint: "`reverie memory revert` on that undo brings the dream back.",
    });
  }
  const kept = [...own.conflicts, ...user.conflicts];
  if (kept.length > 0 && !keepEdits) {
    const hint = "See `reverie memory history --note ID`. With --keep-edits the rest is undone.";
    throw conflictError(kept, hint);
  }

  const changes: Change[] = [];
  const commit = ({ branch, changes: reversed }: typeof own, companion?: Oid) => {
    const tree = treeWith(draft, branch.tree, reversed, maxParts);
    changes.push(...allChangesBetween(draft, branch.tree, tree));
    const cause = {
      kind: "undo-dream",
      summary: `Undo ${dream}`,
      dream,
      session,
      companion,
    } as const;
    return commitRevision(draft, branch.ref, { ...cause, tree, parents: [branch.head] }, time);
  };
  const revision = commit(own, user.changes.length > 0 ? commit(user) : undefined);
  return { dream, revision, changes, kept };
}

/** What takes the merges in a dream's `work` out of `branch`, the latest first. */
function reversal(draft: Draft, branch: Branch, work: Revision[]) {
  const changes = new Map<string, Change>();
  const conflicts: Conflict[] = [];
  const merges = work.filter(({ parents }) => parents.length > 1);
  for (const change of merges.flatMap((merge) => changesOf(draft, merge))) {
    if (isPartChange(change)) {
      changes.set(change.id, { ...change, before: change.after, after: change.before });
      continue;
    }
    const { id, before, after } = change;
    const current = subjectIn(draft, branch.tree, change);
    if (isSame(current, after)) changes.set(id, { id, before: current, after: before });
    // A note that was forgotten since stays forgotten.
    else if (current && !isSame(current, before))
      conflicts.push(changedSince(id, `has been ${howChanged(after, current)}`));
  }
  return { changes: [...changes.values()], conflicts };
}

function howChanged(from: Note | null, to: Note): string {
  if (from?.content !== to.content) return "edited";
  return to.pinned ? "pinned" : to.enabled ? "enabled" : "edited";
}

function latestDream(reader: RefReader, project: string, session: string | undefined) {
  const undone = new Set<string | null>();
  for (const revision of standingWork(reader, branchOf(reader, project, "project"))) {
    const { kind, dream, parents } = revision;
    if (kind === "undo-dream") undone.add(dream);
    if (!dream || undone.has(dream)) continue;
    // A dream that is held open or abandoned has no merge, yet some of its candidates may.
    const own = kind === "dream" ? parents[1] : reader.ref(SIDE_REFS + dream);
    const work = own
      ? readRevision(reader, own, "project")
      : abandoned(verdictOn(reader, project, dream));
    if (work && (session === undefined || work.session === session)) return work;
  }
  return undefined;
}

function abandoned(verdict: Candidate | undefined): Dream | undefined {
  if (verdict?.kind !== "dream" || verdict.state !== "rejected") return undefined;
  return { dream: verdict.id, at: verdict.created_at, session: verdict.origin.session };
}

function named(store: Store, project: string, selector: string): Dream | undefined {
  const matches = new Map<string, Dream>();
  for (const verdict of bareOf(selector) === "" ? [] : verdictsMatching(store, selector)) {
    const dream = verdict.origin.project === project && abandoned(verdict);
    if (dream) matches.set(verdict.id, dream);
  }
  const held = sideBranches(store).filter(({ origin }) => origin.project === project);
  for (const { id, tip } of held)
    if (tip.kind === "reflect" && startsId(id, selector)) matches.set(id, tip);

  for (const revision of revisionsFrom(store, [branchOf(store, project, "project")])) {
    const { kind, dream, parents } = revision;
    if (kind !== "dream" || !dream || !parents[1]) continue;
    const isMerge = selector.length >= 4 && revision.revision.startsWith(selector.toLowerCase());
    if (!isMerge && !startsId(dream, selector)) continue;
    matches.set(dream, readRevision(store, parents[1], "project"));
    if (dream === selector) break;
  }
  return onlyMatch(selector, [...matches], "dream", ([id]) => id)?.[1];
}
