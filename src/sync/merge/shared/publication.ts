/** What one home shows a team of a project's memory: its shared notes and skills as they are now. */

import * as v from "valibot";
import { branchOf } from "../../../memory/branches.ts";
import { encodeNote, FOLDERS, type Note } from "../../../memory/note.ts";
import { soundNote, unlessMalformed } from "../../../memory/soundness.ts";
import { Registry } from "../../../projects/registry.ts";
import { treeOf } from "../../../store/branch.ts";
import type { Draft, RefReader } from "../../../store/draft.ts";
import { readCommit, writeCommit } from "../../../store/objects/commit.ts";
import { parseStored, writeJson } from "../../../store/objects/json.ts";
import type { ObjectReader, Oid } from "../../../store/objects/object.ts";
import { changedPaths, editTree, findPath, readPath } from "../../../store/objects/tree.ts";
import { timeOf } from "../branch.ts";
import { identityOf } from "../identities.ts";
import { IDENTITY_PATH } from "../state/files.ts";

/** By this a team knows that two ids are of one project. */
const Nameplate = v.object({
  name: v.string(),
  remotes: v.array(v.string()),
  includes: v.pipe(v.array(v.pipe(v.string(), v.regex(/^prj_\w{1,60}$/))), v.maxLength(1000)),
});
export type Nameplate = v.InferOutput<typeof Nameplate>;

export function nameplateOf(reader: RefReader, project: string): Nameplate {
  const registry = new Registry(reader);
  const includes = registry.included(project).sort();
  const remotes = [project, ...includes].flatMap((id) => identityOf(reader, id)?.remotes ?? []);
  return { name: registry.project(project).name, remotes: remotes.sort(), includes };
}

export function nameplateAt(reader: ObjectReader, commit: Oid): Nameplate | undefined {
  const file = unlessMalformed(() => readPath(reader, treeOf(reader, commit), IDENTITY_PATH));
  const parsed = v.safeParse(Nameplate, file && unlessMalformed(() => parseStored(file)));
  return parsed.success ? parsed.output : undefined;
}

/**
 * Makes `ref` one commit on what the remote has there, `advertised`, whoever put that there. So a
 * note that was forgotten before it was ever pushed does not leave as history.
 */
export function publish(
  draft: Draft,
  project: string,
  ref: string,
  advertised: Oid | undefined,
  time: number,
): void {
  const last = draft.ref(ref);
  const [shown, { tree: memory }] = [treeOf(draft, last), branchOf(draft, project, "project")];
  const files = Array.from(changedNotes(draft, shown, memory), (path) => {
    const file = readPath(draft, memory, path);
    const note = file && soundNote(file);
    return [path, note ? draft.write("blob", encodeNote(impersonal(note))) : null] as const;
  });
  const nameplate = writeJson(draft, nameplateOf(draft, project));
  const tree = editTree(draft, shown, [...files, [IDENTITY_PATH, nameplate]]);
  const isReady = last && tree === shown && readCommit(draft, last).parents[0] === advertised;
  if (advertised && treeOf(draft, advertised) === tree)
    draft.update(ref, { from: last, to: advertised });
  else if (!isReady) {
    const commit = {
      tree,
      parents: advertised ? [advertised] : [],
      subject: "Publish notes",
      trailers: {},
    };
    const to = writeCommit(draft, { ...commit, time: Math.max(time, timeOf(draft, advertised)) });
    draft.update(ref, { from: last, to });
  }
}

/** Pins, what is enabled, and the paths of imported files are each person's own. */
export function impersonal(note: Note): Note {
  const { id, type, scope, description, content, created_at, name } = note;
  const { kind, session, turn_id, dream } = note.source;
  const source = { kind, session, turn_id, ...(dream && { dream }) };
  const skill = name !== undefined && { name, enabled: false };
  return { id, type, scope, description, content, pinned: false, source, created_at, ...skill };
}

/** The paths of the shared notes and skills that differ. What parts keep to themselves is never among them. */
export function* changedNotes(reader: ObjectReader, from: Oid | undefined, to: Oid | undefined) {
  for (const folder of [FOLDERS.shared, FOLDERS.skills])
    yield* changedPaths(
      reader,
      findPath(reader, from, folder),
      findPath(reader, to, folder),
      `${folder}/`,
    );
}
