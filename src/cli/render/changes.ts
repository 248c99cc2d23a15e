import type { ChalkInstance } from "chalk";
import { structuredPatch } from "diff";
import { oneLine, printable } from "../../base/text.ts";
import type { NoteChange } from "../../memory/notes.ts";
import type { Revision } from "../../memory/revisions.ts";

/** A revision as `git show` would put it. */
export function revisionLines(
  revision: Revision & { changes: NoteChange[] },
  style: ChalkInstance,
): string[] {
  const { kind, scope, at, session, turn_id, summary, changes } = revision;
  const origin = session && `from ${session}${turn_id ? `, turn ${turn_id}` : ""}`;
  return [
    `${style.yellow(revision.revision)} ${oneLine(summary, 200)}`,
    style.dim(oneLine([kind, scope, at, origin].filter(Boolean).join(" · "), 400)),
    "",
    ...changeLines(changes, style),
  ];
}

export function changeLines(changes: readonly NoteChange[], style: ChalkInstance): string[] {
  const colours: Record<string, ChalkInstance> = { "+": style.green, "-": style.red };
  return changes.flatMap((change) => {
    const [before = "", after = ""] = [change.before, change.after].map((note) =>
      note ? `${note.content}\n` : "",
    );
    const hunks = structuredPatch("", "", before, after, "", "", { context: 3 }).hunks.flatMap(
      ({ lines }, position) => [
        ...(position > 0 ? [style.cyan("…")] : []),
        ...lines.map((line) => (colours[line.charAt(0)] ?? String)(printable(line))),
      ],
    );
    return [style.bold(`${change.id} ${verbOf(change)}`), ...hunks];
  });
}

function verbOf({ before, after }: NoteChange): string {
  if (!before) return "added";
  if (!after) return "removed";
  const pinning = after.pinned === before.pinned ? undefined : after.pinned ? "pinned" : "unpinned";
  if (!pinning) return "changed";
  return after.content === before.content ? pinning : `changed and ${pinning}`;
}
