/** A change to shared memory that a model asks for. */

import { hash } from "node:crypto";
import { shortId } from "../../base/ids.ts";
import { jsonLine } from "../../store/objects/json.ts";
import { newNoteId, type Note } from "../note.ts";
import type { NoteChange } from "../notes.ts";

export type ProposalKind = "remember" | "skill" | "revise" | "forget";

/** Where a candidate came from. */
export interface Origin {
  project: string;
  session: string | null;
  turn_id: string | null;
  dream: string | null;
  /** Only if a sync made it: `conflict`, or the id of the home that shared it. */
  from?: string;
}

export interface Proposal {
  /** Derived from what it says, its scope, its project and its session. */
  id: string;
  /** Derived from what it says alone, so that a rejection holds for every session. */
  digest: string;
  kind: ProposalKind;
  /** The note as it would be or, for `forget`, as it is. */
  note: Note;
  change: NoteChange;
  origin: Origin;
}

/** `before` is absent for a new note, whose id is then derived too, and `after` for a removal. */
export function proposalOf(
  { before, after }: { before: Note | null; after: Note } | { before: Note; after: null },
  origin: Origin,
): Proposal {
  const subject = after ?? before;
  const kind = kindOf({ before, after });
  const digest = digestOf({ before, after });
  const identity = jsonLine([digest, subject.scope, origin.project, origin.session]);
  const entropy = hash("sha256", identity, "buffer");
  const note = before ? subject : { ...subject, id: newNoteId(entropy.subarray(12)) };
  const change = { id: note.id, before, after: after && note };
  return { id: shortId("cand", entropy), digest, kind, note, change, origin };
}

export function kindOf({ before, after }: Omit<NoteChange, "id">): ProposalKind {
  if (before) return after ? "revise" : "forget";
  return after?.type === "skill" ? "skill" : "remember";
}

export function digestOf({ before, after }: Omit<NoteChange, "id">): string {
  return hash("sha256", jsonLine([before?.id ?? null, after && wording(after.content)]));
}

/** `text` without the differences that change no meaning: case, spacing and a last full stop. */
export function wording(text: string): string {
  return text.toLowerCase().split(/\s+/).join(" ").trim().replace(/[.!]$/, "");
}
