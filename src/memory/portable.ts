/** Notes as they travel between machines: what they say, and nothing of the sessions behind them. */

import { hash } from "node:crypto";
import { plural } from "../base/text.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import { branchesOf } from "./branches.ts";
import { commitChanges } from "./changes.ts";
import { everHeldIds } from "./history.ts";
import { newestFirst, scopeOf, type Note } from "./note.ts";
import { notesIn, skillsIn } from "./notes.ts";

export type PortableNote = Omit<Note, "scope" | "source" | "part">;

export interface Arrival {
  added: Note[];
  updated: Note[];
  kept: { id: string; reason: string }[];
}

export function portableNotes(reader: RefReader, project: string): PortableNote[] {
  const notes = sharedNotes(reader, project).sort(newestFirst);
  return notes.map(({ scope, source, part, ...note }) => note);
}

/** What `notes` would change. One that came this way before is updated, unless it was edited here. */
export function planArrival(reader: RefReader, project: string, notes: PortableNote[]): Arrival {
  const here = sharedNotes(reader, project);
  const byId = new Map(here.map((note) => [note.id, note]));
  const wordings = new Set(here.map(wordingOf));
  const skills = new Set(here.flatMap(({ name }) => name ?? []));
  let everHeld: Set<string> | undefined;

  const arrival: Arrival = { added: [], updated: [], kept: [] };
  for (const given of notes) {
    const { id, type, name } = given;
    const digest = digestOf(given);
    const source = { kind: "import", session: null, turn_id: null, digest } as const;
    const note = { ...given, scope: scopeOf(type), source };
    const keep = (reason: string) => arrival.kept.push({ id, reason });
    const own = byId.get(id);
    if (own) {
      if (digest === digestOf(own) || digest === own.source.digest) continue;
      if (own.type === type && own.source.digest === digestOf(own)) arrival.updated.push(note);
      else keep("It was written or edited here.");
    } else if (wordings.has(wordingOf(given))) continue;
    else if ((everHeld ??= everHeldIds(reader, branchesOf(reader, project))).has(id))
      keep("It was forgotten here.");
    else if (name !== undefined && skills.has(name)) keep("A skill here has its name.");
    else arrival.added.push(note);
  }
  return arrival;
}

/** One revision for each scope that changes. */
export function commitArrival(draft: Draft, project: string, arrival: Arrival, time: number): void {
  for (const { scope, ref } of branchesOf(draft, project)) {
    const changes = [...arrival.added, ...arrival.updated]
      .filter((note) => note.scope === scope)
      .map((after) => ({ id: after.id, before: null, after }));
    const summary = `Import ${plural(changes.length, "note")} from a bundle`;
    commitChanges(draft, ref, changes, { kind: "import", summary }, time);
  }
}

function sharedNotes(reader: RefReader, project: string): Note[] {
  return branchesOf(reader, project).flatMap(({ tree }) => [
    ...notesIn(reader, tree),
    ...skillsIn(reader, tree),
  ]);
}

function wordingOf({ type, content }: PortableNote): string {
  return `${type}\n${content}`;
}

function digestOf({ type, description, content, pinned, name, enabled }: PortableNote): string {
  const said = JSON.stringify([type, description, content, pinned, name, enabled]);
  return hash("sha256", said).slice(0, 16);
}
