import type { ChalkInstance } from "chalk";
import { structuredPatch } from "diff";
import { oneLine, printable } from "../../base/text.ts";
import { isPartChange, type Change } from "../../memory/changes.ts";
import type { Memory } from "../../memory/memory.ts";
import type { NoteChange } from "../../memory/notes.ts";
import type { PartChange } from "../../memory/parts/membership.ts";
import type { Candidate } from "../../memory/review/candidate.ts";
import { refusalLines } from "./dream.ts";

/** A revision as `git show` would put it. */
export function revisionLines(
  revision: ReturnType<Memory["revision"]>,
  style: ChalkInstance,
): string[] {
  const { kind, scope, at, summary, changes, rejected } = revision;
  return [
    `${style.yellow(revision.revision)} ${oneLine(summary, 200)}`,
    style.dim(facts(kind, scope, at, ...originOf(revision))),
    "",
    ...changeLines(changes, style),
    ...refusalLines(rejected, style),
  ];
}

export function candidateLines(candidate: Candidate, style: ChalkInstance): string[] {
  const { id, kind, scope, state, description, origin, changes, conflicts } = candidate;
  return [
    `${style.yellow(id)} ${oneLine(description, 200)}`,
    style.dim(facts(kind, scope, state, ...originOf(origin))),
    "",
    ...changeLines(changes, style),
    ...conflicts.map(({ reason }) => style.red(`Conflict: ${oneLine(reason, 200)}`)),
  ];
}

export function changeLines(changes: readonly Change[], style: ChalkInstance): string[] {
  return changes.flatMap((change) =>
    isPartChange(change) ? partLines(change, style) : noteLines(change, style),
  );
}

function noteLines(change: NoteChange, style: ChalkInstance): string[] {
  const { type, name, part } = change.after ?? change.before ?? {};
  const what = part ? `${type ?? ""} of ${part.id}` : name ? `skill ${name}` : type;
  return [
    `${style.bold(`${change.id} ${verbOf(change)}`)} ${style.dim(oneLine(what ?? "", 200))}`,
    ...diffLines(change.before?.content, change.after?.content, style),
  ];
}

function partLines({ id, mode, before, after }: PartChange, style: ChalkInstance): string[] {
  const { name = "", role = "" } = after ?? before ?? {};
  const verb = !after?.active ? "archived" : before ? "restored" : "added";
  return [
    `${style.bold(`${id} ${verb}`)} ${style.dim(oneLine(`${name}, ${role} in ${mode}`, 200))}`,
    ...diffLines(before?.instruction, after?.instruction, style),
  ];
}

function diffLines(before: string | undefined, after: string | undefined, style: ChalkInstance) {
  const colours: Record<string, ChalkInstance> = { "+": style.green, "-": style.red };
  const [old = "", now = ""] = [before, after].map((text) => text && `${text}\n`);
  return structuredPatch("", "", old, now, "", "", { context: 3 }).hunks.flatMap(
    ({ lines }, position) => [
      ...(position > 0 ? [style.cyan("…")] : []),
      ...lines.map((line) => (colours[line.charAt(0)] ?? String)(printable(line))),
    ],
  );
}

function verbOf({ before, after }: NoteChange): string {
  if (!before) return "added";
  if (!after) return "removed";
  const verbs = [
    after.content !== before.content && "changed",
    after.pinned !== before.pinned && (after.pinned ? "pinned" : "unpinned"),
    after.enabled !== before.enabled && (after.enabled ? "enabled" : "disabled"),
  ];
  return verbs.filter(Boolean).join(" and ") || "changed";
}

function originOf({ session, turn_id, dream, from }: Omit<Candidate["origin"], "project">) {
  const sync = from === "conflict" ? "lost a conflict in a sync" : from && `shared by home ${from}`;
  return [sync ?? null, session && `from ${session}${turn_id ? `, turn ${turn_id}` : ""}`, dream];
}

function facts(...known: (string | null)[]): string {
  return oneLine(known.filter(Boolean).join(" · "), 400);
}
