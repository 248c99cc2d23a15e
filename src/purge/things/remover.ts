/** What a purge of sessions, notes or projects makes of each ref and commit. */

import { decodeNote, idInPath } from "../../memory/note.ts";
import { SIDE_REFS } from "../../memory/review/side-branch.ts";
import { isObject, type Json } from "../../sessions/events.ts";
import type { SessionState } from "../../sessions/state.ts";
import { treeOf } from "../../store/branch.ts";
import type { Commit } from "../../store/objects/commit.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import { readAs, type ObjectWriter, type Oid } from "../../store/objects/object.ts";
import { changedPaths, writeTree } from "../../store/objects/tree.ts";
import type { Facts } from "../../workspace/checkpoints.ts";
import { wholeWorkspace } from "../../workspace/unprotected.ts";
import type { Eraser } from "../eraser.ts";
import type { Changes, Step } from "../history.ts";
import { blankHandle, PURGED, withHandles } from "../marker.ts";
import { kindOfRef, sessionOfRef, statesOf, type Tips } from "../refs.ts";
import { editJson, treeEditor, withRevision } from "../trees.ts";
import { bearsInheritedName, sessionBlanker } from "./blanks.ts";

export interface Things {
  readonly sessions: ReadonlySet<string>;
  readonly notes: ReadonlySet<string>;
  /** See {@link rootStamp}. */
  readonly roots: ReadonlySet<string>;
}

/**
 * Tells a purged branch from one that was started later under its name. The commit's own id would
 * let its contents be guessed.
 */
export function rootStamp(ref: string, { time, trailers }: Commit): string {
  return [ref, time, trailers.Order ?? trailers.Session ?? ""].join(" ");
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

export function removerOf(writer: ObjectWriter, tips: Tips, things: Things): Eraser {
  const { notes, roots } = things;
  const states = things.sessions.size > 0 ? statesOf(writer, tips) : new Map<string, never>();
  const sessions = descendantsOf(states, things.sessions, ({ parent }) => parent);
  const kin = descendantsOf(states, sessions, ({ forked_from }) => forked_from?.session);
  const handles = new Map<string, string>();
  for (const [id, state] of states)
    if (sessions.has(id) || (kin.has(id) && bearsInheritedName(state)))
      handles.set(state.handle, blankHandle(state.handle));
  const blankSession = sessionBlanker(writer, sessions, handles);
  const rooted = new Set([...roots].map((stamp) => stamp.split(" ")[0]));
  let revision = (oid: Oid) => oid;

  const editNotes = treeEditor(writer, (blob, name) => {
    const id = idInPath(name);
    if (id === undefined || !(notes.has(id) || /^\d/.test(name))) return blob;
    if (notes.has(id)) return null;
    // Only a part's notes have a time in their name. Its history retells the session's turns.
    const { type, source } = decodeNote(readAs(writer, blob, "blob"));
    return type === "history" && sessions.has(source.session ?? "") ? null : blob;
  });

  const editState = treeEditor(writer, (blob, name) => {
    if (sessions.has(name.replace(/\.json$/, ""))) return null;
    if (!/^(cand|dream)_/.test(name)) return blob;
    const { changes = [] } = parseStored(readAs(writer, blob, "blob")) as { changes?: Json[] };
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
    drops: (ref) => sessions.has(sessionOfRef(ref) ?? ""),
    reaches(ref) {
      const kind = kindOfRef(ref);
      if (kind === "session" || kind === "checkpoints") return kin.has(sessionOfRef(ref) ?? "");
      if (kind === "thread") return sessions.size > 0;
      if (kind !== "memory") return kind === "state";
      return notes.size > 0 || rooted.has(ref) || ref.startsWith("refs/heads/parts/");
    },
    tree: (oid) => oid,
    blob: (oid) => oid,
    commit(step) {
      const { ref, kind, commit, parents } = step;
      ({ revision } = step);
      if (kind === "session") return blankSession(step);
      if (kind === "checkpoints") return editCheckpoint(step);
      if (kind === "thread") return editThread(step);
      const isGone =
        parents.length > 0
          ? parents.every((parent) => parent === null)
          : roots.has(rootStamp(ref, commit));
      if (isGone) return null;
      if (kind === "memory") return editRevision(step);
      const isAbout = sessions.has(commit.trailers.Session ?? "");
      const subject = isAbout ? PURGED : withHandles(commit.subject, handles);
      return { tree: editState(commit.tree), subject };
    },
  };
}
