import { everyNoteIn } from "../../memory/notes.ts";
import { REGISTRY_REF } from "../../projects/registry.ts";
import type { SessionState } from "../../sessions/state.ts";
import { META_REF } from "../../store/format.ts";
import { type Oid } from "../../store/objects/object.ts";
import { readTree } from "../../store/objects/tree.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { readableLine } from "./strays.ts";
import { commitIn } from "./wholeness.ts";
import { USER_MEMORY } from "./ref-names.ts";

/**
 * The branch that a stray commit is of, by its ancestors or else by what it holds. Side branches
 * and checkpoints are dropped on purpose, so they are never taken for lost unless named in `empty`.
 */
export function branchOf(
  remains: Remains,
  tip: Oid,
  sessions: ReadonlyMap<string, SessionState>,
  empty: string[],
): string | undefined {
  const line = [...readableLine(remains, tip)];
  const { trailers = {}, tree } = line[0]?.[1] ?? {};
  const only = (pattern: RegExp) => {
    const names = empty.filter((name) => pattern.test(name));
    return names.length === 1 ? names[0] : undefined;
  };
  if ("Scope" in trailers) return undefined;
  const ancestors = new Set(line.map(([oid]) => oid));
  for (const [name, oid] of remains.refs)
    if (
      ancestors.has(oid) &&
      /^refs\/(heads\/(meta|memory|parts|state|threads)|local\/projects)/.test(name)
    )
      return name;

  const names = topNames(remains, tip);
  if (names.includes("format.json")) return META_REF;
  if (names.includes("checkouts") && names.includes("paths")) return REGISTRY_REF;
  const isRevision = "Kind" in trailers && "Order" in trailers;
  if (isRevision && unlessDamaged(() => everyNoteIn(remains, tree).next().value?.scope) === "user")
    return USER_MEMORY;
  const family = isRevision
    ? trailers.Kind === "turn"
      ? "parts"
      : "memory"
    : names.some((name) => ["sessions", "tasks"].includes(name))
      ? "state"
      : undefined;
  if (!family) return undefined;
  const projects = new Set(Array.from(sessions.values(), ({ project }) => project));
  const project = line
    .map(([, commit]) => sessions.get(commit.trailers.Session ?? "")?.project)
    .find(Boolean);
  const guess = projects.size === 1 ? `refs/heads/${family}/${[...projects].join()}` : undefined;
  return (
    only(new RegExp(`^refs/heads/${family}/prj_`)) ??
    (project ? `refs/heads/${family}/${project}` : guess)
  );
}

export function topNames(remains: Remains, commit: Oid): string[] {
  return (unlessDamaged(() => readTree(remains, commitIn(remains, commit)?.tree)) ?? []).map(
    ({ name }) => name,
  );
}
