/** The three-way merge of the parts that each mode has. */

import { quote } from "../../../base/text.ts";
import {
  brokenRule,
  membersIn,
  membersPath,
  modesChanged,
  type Part,
} from "../../../memory/parts/membership.ts";
import { FOUNDERS, type Mode } from "../../../memory/parts/modes.ts";
import { soundMembers } from "../../../memory/soundness.ts";
import type { Draft } from "../../../store/draft.ts";
import { writeJson } from "../../../store/objects/json.ts";
import type { Oid } from "../../../store/objects/object.ts";
import { findPath } from "../../../store/objects/tree.ts";
import type { Findings, Sides } from "../rules.ts";
import { pick } from "../three-way.ts";

export function isLawful(mode: Mode, file: Buffer): boolean {
  const parts = soundMembers(file)?.parts;
  return parts !== undefined && !brokenRule(mode, parts, parts, Infinity);
}

export function* mergeMembers(
  draft: Draft,
  { base, first, second }: Sides,
  { decided }: Findings,
): Generator<[path: string, blob: Oid | null]> {
  for (const mode of modesChanged(draft, base, second)) {
    const path = membersPath(mode);
    const [was, ours, theirs] = [base, first, second].map((tree) => findPath(draft, tree, path));
    if (ours === theirs) continue;
    if (ours === was) {
      yield [path, theirs ?? null];
      continue;
    }
    const [a, b] = [membersIn(draft, first, mode), membersIn(draft, second, mode)];
    const before = new Map(membersIn(draft, base, mode).parts.map((part) => [part.id, part]));
    const parts = new Map(a.parts.map((part) => [part.id, part]));
    for (const part of b.parts) {
      const own = parts.get(part.id) ?? part;
      parts.set(
        part.id,
        pick(before.get(part.id), own, part, () => (own.active ? part : own)),
      );
    }
    const wasActive = new Set(
      [...a.parts, ...b.parts].flatMap(({ id, active }) => (active ? [id] : [])),
    );
    const lawful = withinRules(mode, [...parts.values()], wasActive, decided);
    yield [path, writeJson(draft, { edition: Math.max(a.edition, b.edition) + 1, parts: lawful })];
  }
}

/** Two changes that each kept the rules can break them together. */
function withinRules(mode: Mode, parts: Part[], wasActive: Set<string>, decided: string[]): Part[] {
  const active = new Set<Part>();
  const isNameFree = ({ name }: Part) =>
    ![...active].some((other) => other.name.toLowerCase() === name.toLowerCase());
  // Each role is filled first, by a part that one side retired if there is no other.
  for (const role of new Set(FOUNDERS[mode].map(([, role]) => role))) {
    const able = parts.filter((part) => part.role === role && isNameFree(part));
    const part =
      able.find((one) => one.active) ?? able.find(({ id }) => wasActive.has(id)) ?? able[0];
    if (part) active.add(part);
  }
  for (const part of parts) if (part.active && isNameFree(part)) active.add(part);

  return parts.map((part) => {
    if (part.active === active.has(part)) return part;
    const outcome = part.active
      ? "is archived, as another has its name"
      : `stays, as the only ${part.role}`;
    decided.push(`The part ${quote(part.name)} of ${mode} ${outcome}.`);
    return { ...part, active: !part.active };
  });
}
