/** Turns what a person names into the ids that a purge, and its tombstones, go by. */

import { startsId } from "../../base/ids.ts";
import { onlyMatch } from "../../base/selection.ts";
import { noSuchNote } from "../../memory/branches.ts";
import { idInPath } from "../../memory/note.ts";
import { fileDigestOf } from "../../memory/purged.ts";
import { SIDE_REFS } from "../../memory/review/side-branch.ts";
import { MEMORY_REFS } from "../../memory/revisions.ts";
import { soundNote } from "../../memory/soundness.ts";
import { isObject } from "../../sessions/events.ts";
import { noSuchSession } from "../../sessions/finder.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import { readCommit } from "../../store/objects/commit.ts";
import { readAs, type ObjectReader, type Oid } from "../../store/objects/object.ts";
import type { Holdings } from "../holdings.ts";
import type { Order } from "../plan.ts";
import { kindOfRef, projectOfRef, statesOf, type Tips } from "../refs.ts";
import { Rehearsal } from "../rehearsal.ts";
import { treeEditor } from "../trees.ts";
import { changesInVerdict, descendantsOf } from "./remover.ts";
import { lineStampOf, rootsOf } from "./stamps.ts";

export type Selection = { session: string } | { note: string } | { project: string };

/** Gives the function that says what goes, for the refs as they then are. */
export async function select(holdings: Holdings, selection: Selection) {
  const { store, sessions, projects } = holdings;
  if ("session" in selection) {
    const id = await sessions.resolve(selection.session);
    if (!store.ref(SESSION_REFS + id)) throw noSuchSession(id);
    return (tips: Tips): Order => ({ kind: "session", parts: sessionParts(store, tips, [id]) });
  }
  if ("note" in selection) {
    const parts = noteParts(store, store.snapshot().list("refs/heads/"), selection.note);
    return (): Order => ({ kind: "note", parts });
  }
  const family = projects.family(projects.resolve(selection.project).id);
  return (tips: Tips): Order => ({ kind: "project", parts: projectParts(store, tips, family) });
}

const partFor = (project: string | null): Order["parts"][number] => ({
  project,
  places: [],
  sessions: [],
  notes: [],
  files: [],
  roots: [],
});

function sessionParts(reader: ObjectReader, tips: Tips, ids: string[], start: string[] = []) {
  const states = statesOf(reader, tips);
  const parts = new Map(start.map((project) => [project, partFor(project)]));
  for (const id of descendantsOf(states, ids, ({ parent }) => parent)) {
    const [state, head] = [states.get(id), tips.get(SESSION_REFS + id)];
    if (!state || !head) continue;
    const part = parts.get(state.project) ?? partFor(state.project);
    parts.set(state.project, part);
    part.sessions.push(id);
    const line = lineStampOf(reader, head);
    if (line) part.roots.push(line);
  }
  return [...parts.values()];
}

function projectParts(reader: ObjectReader, tips: Tips, family: string[]) {
  const own = [...statesOf(reader, tips).values()].filter(({ project }) =>
    family.includes(project),
  );
  const parts = sessionParts(
    reader,
    tips,
    own.map(({ id }) => id),
    family,
  );
  const goes = (project: string | null | undefined) => family.includes(project ?? "");
  for (const [ref, tip] of tips) {
    if (!["memory", "state"].includes(kindOfRef(ref))) continue;
    const isSide = ref.startsWith(SIDE_REFS);
    const owner = isSide
      ? readCommit(reader, tip).trailers.Project
      : projectOfRef(reader, tips, ref);
    const part = goes(owner) ? parts.find(({ project }) => project === owner) : undefined;
    if (!part) continue;
    part.roots.push(
      ...(isSide ? [ref] : [...rootsOf(reader, tips, ref)].map(([, stamp]) => stamp)),
    );
    if (!ref.startsWith(MEMORY_REFS)) continue;
    // Only an imported note can come back by itself.
    for (const [id, file] of everyNoteOn(reader, ref, tip, () => true)) {
      if (file === undefined) continue;
      part.notes.push(id);
      part.files.push(file);
    }
  }
  return parts.map((part) => ({ ...part, isWhole: goes(part.project) }));
}

function noteParts(reader: ObjectReader, tips: Tips, selector: string) {
  const found = [...tips].flatMap(([ref, tip]) =>
    ["memory", "state"].includes(kindOfRef(ref))
      ? [...everyNoteOn(reader, ref, tip, (id) => startsId(id, selector))].map(([id, file]) => ({
          id,
          file,
          project: projectOfRef(reader, tips, ref),
        }))
      : [],
  );
  const id = onlyMatch(selector, [...new Set(found.map((one) => one.id))], "note", String);
  if (!id) throw noSuchNote(selector);
  return [...new Set(found.map(({ project }) => project))].map((project) => {
    const files = found.flatMap((one) => (one.project === project && one.file) || []);
    return { ...partFor(project), notes: [id], files: [...new Set(files)] };
  });
}

/** The notes that `ref` ever held, in files or verdicts, each with the digest of any source file. */
function everyNoteOn(reader: ObjectReader, ref: string, tip: Oid, wants: (id: string) => boolean) {
  const notes = new Map<string, string | undefined>();
  const look = treeEditor(new Rehearsal(reader), (blob, name) => {
    const id = idInPath(name);
    if (id && wants(id)) {
      const note = soundNote(readAs(reader, blob, "blob"));
      notes.set(id, (note && fileDigestOf(note)) ?? notes.get(id));
    } else if (kindOfRef(ref) === "state" && /^(cand|dream)_/.test(name)) {
      for (const { id: named } of changesInVerdict(reader, blob)?.filter(isObject) ?? [])
        if (typeof named === "string" && named.startsWith("note_") && wants(named))
          notes.set(named, undefined);
    }
    return blob;
  });
  const commits = new Set([tip]);
  for (const oid of commits) {
    const { tree, parents } = readCommit(reader, oid);
    look(tree);
    for (const parent of parents) commits.add(parent);
  }
  return notes;
}
