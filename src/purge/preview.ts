/** What a purge would do, in ids alone: nothing here holds any of what is to go. */

import { everyNoteIn } from "../memory/notes.ts";
import { MEMORY_REFS } from "../memory/revisions.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import { treeOf } from "../store/branch.ts";
import type { ObjectReader } from "../store/objects/object.ts";
import type { PurgeKind } from "../store/tombstones.ts";
import { plural } from "../base/text.ts";
import type { Order } from "./plan.ts";
import { kindOfRef, movesBetween, sessionOfRef, type Tips } from "./refs.ts";

export interface PurgePreview {
  kinds: PurgeKind[];
  /** `changed` sessions stay, without the text or without what they inherited. */
  sessions: { removed: string[]; changed: string[] };
  /** Those that go in every version. */
  notes: string[];
  loops: string[];
  /** The other refs that are rewritten, and those that go. */
  refs: { changed: string[]; removed: string[] };
  /** Notes that a removed session taught. They stay until they are retracted or purged. */
  taught: { note: string; session: string }[];
  /** How many files that a repair set aside go too, since they cannot be searched. */
  set_aside: number;
}

export function previewOf(
  reader: ObjectReader,
  before: Tips,
  after: Tips,
  extra: { orders: readonly Order[]; loops: string[]; setAside: number },
): PurgePreview {
  const moved = [...movesBetween(before, after).keys()].sort();
  const sessions = [...new Set(moved.flatMap((ref) => sessionOfRef(ref) ?? []))].sort();
  const removed = sessions.filter((id) => !after.has(SESSION_REFS + id));
  const others = moved.filter((ref) => !sessionOfRef(ref));
  const gone = new Set(removed);
  const memories = [...after].filter(([ref]) => gone.size > 0 && ref.startsWith(MEMORY_REFS));
  const taught = memories.flatMap(([, tip]) =>
    [...everyNoteIn(reader, treeOf(reader, tip))].flatMap(({ id, source }) => {
      const session = [source.session, ...(source.sessions ?? [])].find((one) =>
        gone.has(one ?? ""),
      );
      return session ? { note: id, session } : [];
    }),
  );
  const named = extra.orders.flatMap(({ kind, parts }) => (kind === "note" ? parts : []));
  return {
    kinds: [...new Set(extra.orders.map(({ kind }) => kind))],
    sessions: { removed, changed: sessions.filter((id) => !gone.has(id)) },
    notes: others.length > 0 ? [...new Set(named.flatMap(({ notes }) => notes))] : [],
    loops: extra.loops,
    refs: {
      changed: others.filter((ref) => after.has(ref)),
      removed: others.filter((ref) => !after.has(ref)),
    },
    taught,
    set_aside: extra.setAside,
  };
}

export function changesNothing({ sessions, refs, set_aside }: PurgePreview): boolean {
  const lists = [sessions.removed, sessions.changed, refs.changed, refs.removed];
  return set_aside === 0 && lists.every(({ length }) => length === 0);
}

const IDS_SHOWN = 8;
const REF_NOUNS: Record<string, string> = {
  memory: "memory branch",
  state: "branch of labels, tasks and verdicts",
  thread: "framework's thread",
  scans: "folder's cached scans",
};

/** One line for each kind of thing that goes or changes. */
export function describePreview(preview: PurgePreview): string[] {
  const line = (verb: string, ids: string[], noun: string) => {
    const more = ids.length > IDS_SHOWN ? ` and ${ids.length - IDS_SHOWN} more` : "";
    const shown = ids.slice(0, IDS_SHOWN).join(", ") + more;
    return ids.length > 0 ? [`${verb} ${plural(ids.length, noun)}: ${shown}`] : [];
  };
  const counted = (verb: string, refs: string[]) => {
    const nouns = refs.map((ref) => REF_NOUNS[kindOfRef(ref)] ?? "record of this machine");
    const counts = [...new Set(nouns)].map(
      (noun) => `${noun} (${nouns.filter((other) => other === noun).length})`,
    );
    return refs.length > 0 ? [`${verb}: ${counts.join("; ")}`] : [];
  };
  const { sessions, notes, loops, refs, set_aside } = preview;
  return [
    ...line("Erase", sessions.removed, "session"),
    ...line("Erase", notes, "note"),
    ...line("Erase", loops, "loop"),
    ...counted("Erase", refs.removed),
    ...line("Rewrite", sessions.changed, "session"),
    ...counted("Rewrite", refs.changed),
    ...(set_aside > 0 ? [`Delete ${plural(set_aside, "file")} that a repair set aside`] : []),
  ];
}
