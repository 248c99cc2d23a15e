/** What a teammate changes in their notes is a suggestion here, and nothing more. */

import { LARGEST } from "../../../base/limits.ts";
import { oneLine } from "../../../base/text.ts";
import { branchOf, type Branch } from "../../../memory/branches.ts";
import { tryMerge } from "../../../memory/merge.ts";
import { describe, type Note } from "../../../memory/note.ts";
import { idsChangedBy } from "../../../memory/history.ts";
import { versionIn } from "../../../memory/notes.ts";
import { readSideBranch } from "../../../memory/review/candidate.ts";
import { digestOf } from "../../../memory/review/proposal.ts";
import { SIDE_REFS } from "../../../memory/review/side-branch.ts";
import { wasRejected, withdrawBranch } from "../../../memory/review/verdicts.ts";
import { revisionsFrom, type Revision } from "../../../memory/revisions.ts";
import { soundNote, unlessMalformed } from "../../../memory/soundness.ts";
import { Registry } from "../../../projects/registry.ts";
import { treeOf } from "../../../store/branch.ts";
import type { Draft } from "../../../store/draft.ts";
import { readCommit } from "../../../store/objects/commit.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { readPath } from "../../../store/objects/tree.ts";
import { contains } from "../ancestry.ts";
import { timeOf } from "../branch.ts";
import { candidateId, putToReview } from "../memory/candidates.ts";
import { isWordedAlike } from "../memory/notes.ts";
import { memoryRules } from "../memory/rules.ts";
import { branchName, type MergeReport } from "../report.ts";
import { screen } from "../screening.ts";
import { IDENTITY_PATH } from "../state/files.ts";
import { changedNotes, impersonal } from "./publication.ts";

export interface Publication {
  ref: string;
  home: string;
  tip: Oid;
}

const LONGEST_NAME = 128;
/** Two machines' clocks are taken to differ by less than this. */
export const CLOCK_SKEW_MS = 86_400_000;

/** Our copy of the teammate's branch marks how far it has been read. */
export function takeSuggestions(
  draft: Draft,
  project: string,
  { ref, home, tip }: Publication,
  time: number,
  report: MergeReport,
): void {
  const seen = draft.ref(ref);
  // A remote that was rewound, or a second one that lags, has nothing new to say.
  if (contains(draft, seen, tip) || timeOf(draft, tip) < timeOf(draft, seen)) return;
  const edits = editsBetween(draft, seen, tip, (path) =>
    report.set_aside.push({ branch: branchName(ref), path: oneLine(path, 200) }),
  );
  const memory = branchOf(draft, project, "project");
  const family = [project, ...new Registry(draft).included(project)];
  const versionsOf = pastVersions(
    draft,
    memory,
    edits.flatMap(({ now }) => now ?? []),
  );
  // Whoever passes a wording on, and to whichever of our machines, it is one candidate.
  const idOf = (verb: string, { id, content, description }: Note) =>
    candidateId(project, verb, id, content, description);

  for (const { subject, was, now } of edits) {
    if (isWordedAlike(was, now)) continue;
    // If their last change still waited, this one replaces it and has to include it.
    const base = was && !withdrawIfFrom(draft, home, idOf("keep", was), time) ? was : undefined;
    const own = versionIn(draft, memory.tree, subject);
    const after = now && own ? applied(base ? [base] : versionsOf(own), now, own) : now;
    const change = { id: subject.id, before: own, after };
    if (isWordedAlike(own, after)) continue;
    // It is only a wording of our own that comes back.
    if (now && versionsOf(now).some((version) => isWordedAlike(version, now))) continue;
    if (wasRejected(draft, family, digestOf(change))) continue;
    putToReview(
      draft,
      { project, change, from: home, time },
      report,
      idOf(now ? "keep" : "forget", subject),
    );
  }
  draft.update(ref, { from: seen, to: tip });
  (seen ? report.advanced : report.added).push(branchName(ref));
}

/** A malformed file counts as unchanged. */
function editsBetween(
  draft: Draft,
  seen: Oid | undefined,
  tip: Oid,
  onMalformed: (path: string) => void,
) {
  const rules = memoryRules("project");
  const accepts = (path: string, file: Buffer) =>
    path === IDENTITY_PATH || (file.length <= 2 * LARGEST.note && rules.accepts(path, file));
  const before = treeOf(draft, seen);
  const { tree, malformed } = screen(draft, { accepts }, readCommit(draft, tip).tree, before);
  malformed.forEach(onMalformed);
  const noteAt = (at: Oid | undefined, path: string) => {
    const file = unlessMalformed(() => readPath(draft, at, path));
    const note = file && accepts(path, file) && soundNote(file);
    if (!note) return null;
    // A review shows one line of each, so there must be no more for a model to read.
    const name = note.name !== undefined && { name: oneLine(note.name, LONGEST_NAME) };
    return impersonal({ ...note, description: describe(note.description), ...name });
  };
  return [...changedNotes(draft, before, tree)].flatMap((path) => {
    const [was, now] = [noteAt(before, path), noteAt(tree, path)];
    const subject = now ?? was;
    return subject ? [{ subject, was, now }] : [];
  });
}

/** What a teammate has since changed or forgotten no longer needs a verdict. */
function withdrawIfFrom(draft: Draft, home: string, id: string, time: number): boolean {
  const commit = draft.ref(SIDE_REFS + id);
  if (!commit || readSideBranch(draft, id, commit).origin.from !== home) return false;
  withdrawBranch(draft, id, time);
  return true;
}

/** Our note with their edit of the first of `bases` that fits, or else with their wording. */
function applied(bases: Note[], now: Note, own: Note): Note {
  for (const base of bases) {
    const merged = tryMerge(own.id, base, now, own);
    if ("note" in merged && merged.note) return wordedAs(merged.note);
  }
  return wordedAs(now);

  function wordedAs({ content, description }: Note): Note {
    return { ...own, content, description };
  }
}

/**
 * Gives the versions that memory has had of any of `notes`, oldest first. History is read when that
 * is first asked, and no further back than the oldest of them.
 */
function pastVersions(reader: ObjectReader, memory: Branch, notes: Note[]): (note: Note) => Note[] {
  const oldest = notes.reduce(
    (time, note) => Math.min(time, Date.parse(note.created_at)),
    Infinity,
  );
  let byNote: Map<string, Revision[]> | undefined;
  const index = () => {
    const found = new Map(notes.map(({ id }) => [id, [] as Revision[]]));
    for (const revision of revisionsFrom(reader, [memory], {
      since: oldest - CLOCK_SKEW_MS,
      sides: false,
    }))
      for (const id of idsChangedBy(reader, revision)) found.get(id)?.push(revision);
    return found;
  };
  return (note) =>
    ((byNote ??= index()).get(note.id) ?? [])
      .flatMap(({ revision }) => versionIn(reader, treeOf(reader, revision), note) ?? [])
      .reverse();
}
