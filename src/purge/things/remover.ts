/** What a purge of sessions, notes or projects makes of each ref and commit. */

import { idInPath } from "../../memory/note.ts";
import { SIDE_REFS } from "../../memory/review/side-branch.ts";
import { PARTS_REFS } from "../../memory/revisions.ts";
import { soundNote, unlessMalformed } from "../../memory/soundness.ts";
import { isObject, type Json } from "../../sessions/events.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import type { SessionState } from "../../sessions/state.ts";
import { treeOf } from "../../store/branch.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import {
  readAs,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "../../store/objects/object.ts";
import { changedPaths, writeTree } from "../../store/objects/tree.ts";
import type { Facts } from "../../workspace/checkpoints.ts";
import { wholeWorkspace } from "../../workspace/unprotected.ts";
import type { Eraser } from "../eraser.ts";
import type { Changes, Step } from "../history.ts";
import { blankHandles, PURGED, withHandles } from "../marker.ts";
import { kindOfRef, sessionOfRef, statesOf, type Tips } from "../refs.ts";
import { editJson, treeEditor, withRevision } from "../trees.ts";
import { bearsInheritedName, sessionBlanker } from "./blanks.ts";
import { rootsOf } from "./stamps.ts";

export interface Things {
  readonly sessions: ReadonlySet<string>;
  readonly notes: ReadonlySet<string>;
  /** The names of side branches, and the stamps of stamps.ts. */
  readonly roots: ReadonlySet<string>;
}

/** `ids`, and all the sessions that lead back to one of them by `link`. */
export function descendantsOf(
  states: ReadonlyMap<string, SessionState>,
  ids: Iterable<string>,
  link: (state: SessionState) => string | null | undefined,
): Set<string> {
  const found = new Set(ids);
  for (let size = 0; size < found.size;) {
    size = found.size;
    for (const [id, state] of states) if (found.has(link(state) ?? "")) found.add(id);
  }
  return found;
}

/** Nothing for the mark of a withdrawal, or for a malformed file that a sync left in history. */
export function changesInVerdict(reader: ObjectReader, blob: Oid): Json[] | undefined {
  const file = readAs(reader, blob, "blob");
  const verdict = unlessMalformed(() => parseStored(file));
  return isObject(verdict) && Array.isArray(verdict.changes) ? verdict.changes : undefined;
}

export function removerOf(writer: ObjectWriter, tips: Tips, things: Things): Eraser {
  const { notes, roots } = things;
  const states = things.sessions.size > 0 ? statesOf(writer, tips) : new Map<string, never>();
  const sessions = descendantsOf(states, things.sessions, ({ parent }) => parent);
  const originOf = ({ forked_from }: SessionState) => forked_from?.session;
  const heirs = descendantsOf(states, sessions, originOf);
  const lines = new Set([...roots].filter((stamp) => stamp.startsWith(SESSION_REFS)));
  const joined = [...states.values()].filter(
    ({ family, parted }) => family ?? parted !== undefined,
  );
  const kin = descendantsOf(
    states,
    [...heirs, ...(lines.size > 0 ? joined : []).map(({ id }) => id)],
    originOf,
  );
  const handles = new Map<string, string>();
  for (const [id, state] of states)
    if (sessions.has(id) || (heirs.has(id) && bearsInheritedName(state)))
      for (const [handle, blank] of blankHandles(state.handle)) handles.set(handle, blank);
  const blankSession = sessionBlanker(writer, sessions, lines, handles);
  const goneRoots = new Set<Oid>();
  for (const ref of new Set([...roots].map((stamp) => stamp.split(" ")[0] ?? "")))
    for (const [oid, stamp] of ref.startsWith(SESSION_REFS) ? [] : rootsOf(writer, tips, ref))
      if (roots.has(stamp)) goneRoots.add(oid);
  let revision = (oid: Oid) => oid;

  const editNotes = treeEditor(writer, (blob, name) => {
    const id = idInPath(name);
    if (id === undefined || !(notes.has(id) || /^\d/.test(name))) return blob;
    if (notes.has(id)) return null;
    // Only a part's notes have a time in their name. Its history retells the session's turns.
    const note = soundNote(readAs(writer, blob, "blob"));
    return note?.type === "history" && sessions.has(note.source.session ?? "") ? null : blob;
  });

  const editState = treeEditor(writer, (blob, name) => {
    if (sessions.has(name.replace(/\.json$/, ""))) return null;
    if (!/^(cand|dream)_/.test(name)) return blob;
    const changes = changesInVerdict(writer, blob);
    if (!changes) return blob;
    const kept = changes.filter((change) => !isObject(change) || !notes.has(change.id as string));
    if (kept.length === changes.length)
      return editJson(writer, blob, (verdict) => withRevision(verdict, revision));
    const blank = { changes: kept, description: PURGED, content: PURGED, conflicts: [] };
    return editJson(writer, blob, (verdict) =>
      withRevision({ ...(verdict as object), ...blank }, revision),
    );
  });

  const editRevision = ({ ref, oid, commit, parents }: Step): Changes | null => {
    const tree = editNotes(commit.tree);
    const before = treeOf(writer, commit.parents[0]);
    const couldTouch = notes.size > 0 && (tree !== commit.tree || parents[0] !== commit.parents[0]);
    const touches =
      notes.has(commit.trailers.Note ?? "") ||
      (couldTouch &&
        [...changedPaths(writer, before, commit.tree)].some((path) =>
          notes.has(idInPath(path) ?? ""),
        ));
    if (!touches) return { tree };
    const isEmptied = tips.get(ref) === oid && tree === (before && editNotes(before));
    if (ref.startsWith(SIDE_REFS) && isEmptied) return null;
    // A dream's refusals may quote the note.
    return { tree, subject: PURGED, attachment: [] };
  };

  const editCheckpoint = ({ commit }: Step): Changes => {
    const [line] = commit.attachment ?? [];
    const facts = parseStored(line ?? "{}") as Facts;
    if (!sessions.has(facts.session)) return {};
    const unprotected = wholeWorkspace("The session that saved these files was purged");
    const blank = { ...facts, unprotected, contested: [], skipped: undefined, purged: undefined };
    const blankLine = Buffer.from(jsonLine(blank));
    const attachment = line?.equals(blankLine) ? [line] : [blankLine];
    return { tree: writeTree(writer, []), attachment };
  };

  /** A thread goes back to where it last started, which takes only the purged session's part. */
  const editThread = ({ commit, parents }: Step): Changes | null => {
    const step = parseStored(commit.attachment?.[0] ?? "{}") as {
      id?: string;
      mirror?: { session: string };
    };
    if (sessions.has(step.mirror?.session ?? "")) return null;
    return step.id === undefined && parents[0] === null ? null : {};
  };

  return {
    drops: (ref) => sessions.has(sessionOfRef(ref) ?? "") || roots.has(ref),
    reaches(ref) {
      const kind = kindOfRef(ref);
      if (kind === "session" || kind === "checkpoints") return kin.has(sessionOfRef(ref) ?? "");
      if (kind === "thread") return sessions.size > 0;
      if (kind !== "memory") return kind === "state";
      return notes.size > 0 || goneRoots.size > 0 || ref.startsWith(PARTS_REFS);
    },
    tree: (oid) => oid,
    blob: (oid) => oid,
    commit(step) {
      const { oid, kind, commit, parents } = step;
      ({ revision } = step);
      if (kind === "session") return blankSession(step);
      if (kind === "checkpoints") return editCheckpoint(step);
      if (kind === "thread") return editThread(step);
      const isGone =
        parents.length > 0 ? parents.every((parent) => parent === null) : goneRoots.has(oid);
      if (isGone) return null;
      if (kind === "memory") return editRevision(step);
      const isAbout = sessions.has(commit.trailers.Session ?? "");
      const subject = isAbout ? PURGED : withHandles(commit.subject, handles);
      return { tree: editState(commit.tree), subject };
    },
  };
}
