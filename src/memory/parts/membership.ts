/** Which parts a mode has in one project, and the rules that every change to that must keep. */

import { hash } from "node:crypto";
import { ReverieError } from "../../base/errors.ts";
import { shortId } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import { jsonLine, writeJson } from "../../store/objects/json.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../../store/objects/object.ts";
import { findPath, readPath } from "../../store/objects/tree.ts";
import { soundMembers } from "../soundness.ts";
import { FOUNDERS, MODES, type Mode } from "./modes.ts";

export const DEFAULT_MAX_PARTS = 16;

export interface Part {
  id: string;
  name: string;
  role: string;
  instruction: string;
  /** A part that retires is archived, never removed. */
  active: boolean;
}

/** What became of one part. `null` is its absence. */
export interface PartChange {
  id: string;
  mode: Mode;
  before: Part | null;
  after: Part | null;
}

/** `edition` counts the changes, so that one which restores the same parts still shows. */
export interface Members {
  edition: number;
  parts: Part[];
}

/** The founders first, then the others in the order in which they joined. */
export function partsIn(reader: ObjectReader, tree: Oid | undefined, mode: Mode): Part[] {
  return membersIn(reader, tree, mode).parts;
}

export function modesChanged(reader: ObjectReader, from: Oid | undefined, to: Oid | undefined) {
  return MODES.filter(
    (mode) => findPath(reader, from, membersPath(mode)) !== findPath(reader, to, membersPath(mode)),
  );
}

export function partChangesBetween(
  reader: ObjectReader,
  from: Oid | undefined,
  to: Oid | undefined,
): PartChange[] {
  return modesChanged(reader, from, to).flatMap((mode) => {
    const byId = (tree: Oid | undefined) =>
      new Map(partsIn(reader, tree, mode).map((part) => [part.id, part]));
    const [old, now] = [byId(from), byId(to)];
    return [...new Set([...old.keys(), ...now.keys()])]
      .map((id) => ({ id, mode, before: old.get(id) ?? null, after: now.get(id) ?? null }))
      .filter(({ before, after }) => jsonLine(before) !== jsonLine(after));
  });
}

/** A change that would remove a part archives it. */
export function withChanges(parts: readonly Part[], changes: readonly PartChange[]): Part[] {
  const byId = new Map(parts.map((part) => [part.id, part]));
  for (const { id, after } of changes) {
    const current = byId.get(id);
    if (after) byId.set(id, after);
    else if (current) byId.set(id, { ...current, active: false });
  }
  return [...byId.values()];
}

/** Why `mode` cannot go from `before` to `after`, if it cannot. */
export function brokenRule(
  mode: Mode,
  before: readonly Part[],
  after: readonly Part[],
  maxParts: number,
): string | undefined {
  const active = after.filter((part) => part.active);
  const roles = [...new Set(FOUNDERS[mode].map(([, role]) => role))];
  const names = active.map(({ name }) => name.toLowerCase());
  const stranger = active.find(({ role }) => !roles.includes(role));
  const namesake = active.find(({ name }, at) => names.indexOf(name.toLowerCase()) < at);
  const vacant = roles.find((role) => !active.some((part) => part.role === role));
  const grows = active.length > before.filter((part) => part.active).length;

  if (mode === "solo" && grows) return "The mode solo has a single part.";
  if (stranger) return `There is no role ${quote(stranger.role)}, only ${roles.join(", ")}.`;
  if (namesake) return `Two active parts would be called ${quote(namesake.name)}.`;
  if (vacant) return `The role ${vacant} would have no member.`;
  if (grows && active.length > maxParts)
    return `There would be ${active.length} active parts, and max_parts is ${maxParts}.`;
  return undefined;
}

/** The files that make `changes` in `tree`. Throws `CONFLICT` if that would break a rule. */
export function memberFiles(
  writer: ObjectWriter,
  tree: Oid | undefined,
  changes: readonly PartChange[],
  maxParts: number,
): [path: string, blob: Oid][] {
  return [...new Set(changes.map(({ mode }) => mode))].flatMap((mode): [string, Oid][] => {
    const { edition, parts: before } = membersIn(writer, tree, mode);
    const parts = withChanges(
      before,
      changes.filter((change) => change.mode === mode),
    );
    if (jsonLine(parts) === jsonLine(before)) return [];
    const broken = brokenRule(mode, before, parts, maxParts);
    if (!broken) return [[membersPath(mode), writeJson(writer, { edition: edition + 1, parts })]];
    throw new ReverieError("CONFLICT", `${broken} Nothing was changed.`, {
      hint: `\`reverie parts --mode ${mode}\` shows the parts. Undo any later dream first.`,
    });
  });
}

export function membersIn(reader: ObjectReader, tree: Oid | undefined, mode: Mode): Members {
  const file = readPath(reader, tree, membersPath(mode));
  const stored = file && soundMembers(file);
  if (stored) return stored;
  const parts = FOUNDERS[mode].map(([name, role, instruction]) => {
    const id = shortId("part", hash("sha256", `${mode} ${role} ${name}`, "buffer"));
    return { id, name, role, instruction, active: true };
  });
  return { edition: 0, parts };
}

export function membersPath(mode: Mode): string {
  return `parts/${mode}/members.json`;
}
