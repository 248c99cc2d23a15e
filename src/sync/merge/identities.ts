/**
 * The registry belongs to one machine. What other machines need of it travels as `project.json` on
 * each project's state branch: written from the registry before a merge, and read back after it.
 */

import * as v from "valibot";
import type { Warning } from "../../base/warning.ts";
import { unlessMalformed } from "../../memory/soundness.ts";
import { mergeInto, unmerge } from "../../projects/link.ts";
import { remoteKey } from "../../projects/membership.ts";
import { Placement } from "../../projects/placement.ts";
import { idFrom, Registry } from "../../projects/registry.ts";
import { STATE_REFS } from "../../projects/state-branch.ts";
import { currentTree } from "../../store/branch.ts";
import type { Draft, RefReader } from "../../store/draft.ts";
import { parseStored } from "../../store/objects/json.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import { readPath } from "../../store/objects/tree.ts";
import type { MergeReport } from "./report.ts";
import { Identity, IDENTITY_PATH } from "./state/files.ts";
import { deriveState } from "./state/rules.ts";
import { isEqual } from "./three-way.ts";

const UNUSED = { remote: null, checkouts: [], includes: [], mergedInto: null };

export function identityIn(reader: ObjectReader, tree: Oid | undefined): Identity | undefined {
  const file = readPath(reader, tree, IDENTITY_PATH);
  const parsed = v.safeParse(Identity, file && unlessMalformed(() => parseStored(file)));
  return parsed.success ? parsed.output : undefined;
}

export function identityOf(reader: RefReader, project: string): Identity | undefined {
  return identityIn(reader, currentTree(reader, STATE_REFS + project));
}

/** Records the first remotes that checkouts have been given since reverie last ran in them. */
export function noticeRemotes(draft: Draft, time: number): Warning[] {
  const registry = new Registry(draft);
  new Placement(registry).findPublishers();
  registry.commit(draft, "Record new remotes", time);
  return registry.notices;
}

/** Writes each project's `project.json`, unless it is up to date. */
export function describeProjects(draft: Draft): void {
  const registry = new Registry(draft);
  const records = Array.from(registry.all("projects"), (record) => ({
    record,
    was: identityOf(draft, record.id),
  }));
  const guests = new Set(records.flatMap(({ was }) => was?.guests ?? []));
  const inUse = remotesInUse(registry);
  for (const { record, was } of records) {
    const { id, name, remote, mergedInto } = record;
    if (!was && mergedInto && guests.has(id)) continue;
    const known = new Set([...inUse, ...(was?.remotes ?? []), ...(remote ? [remote] : [])]);
    const remotes = [...known].filter((key) => registry.get("remotes", key) === id).sort();
    // A link to a project that has not arrived yet is not ours to drop.
    const awaited =
      was?.merged_into && !registry.get("projects", was.merged_into) ? was.merged_into : null;
    const identity: Identity = {
      name,
      remote,
      remotes,
      merged_into: mergedInto ?? awaited,
      guests: was?.guests ?? [],
    };
    if (!isEqual(identity, was))
      deriveState(draft, id, { [IDENTITY_PATH]: identity }, "Describe the project");
  }
}

/**
 * Makes the registry say what the state branches of `projects` do. `before` has them as they were.
 * Returns the projects that were merged into others because they have a remote in common.
 */
export function adoptProjects(
  draft: Draft,
  before: RefReader,
  projects: string[],
  time: number,
  report: MergeReport,
): string[] {
  const registry = new Registry(draft);
  const described = projects.toSorted().flatMap((id) => {
    const identity = identityOf(draft, id);
    return identity ? [{ id, ...identity }] : [];
  });
  const inUse = remotesInUse(registry);
  for (const { id, name, remote, remotes, merged_into } of described) {
    const record = registry.get("projects", id);
    if (!record) report.projects.push({ id, name });
    registry.set("projects", id, { ...UNUSED, ...record, id, name, remote });
    if (record?.mergedInto !== merged_into) unmerge(registry, id);
    for (const key of identityOf(before, id)?.remotes ?? []) {
      if (!remotes.includes(key) && !inUse.has(key) && registry.get("remotes", key) === id)
        registry.set("remotes", key, undefined);
    }
  }
  for (const { id, merged_into: host, guests } of described) {
    // If two machines linked two projects each to the other, the first link stands.
    const isDue = host && !registry.project(id).mergedInto && registry.get("projects", host);
    if (isDue && registry.current(host) !== id) mergeInto(registry, id, host);
    admitGuests(registry, id, guests);
  }
  const joined = described.flatMap(({ id, remotes }) =>
    remotes.flatMap((key) => claim(registry, id, key) ?? []),
  );
  registry.commit(draft, "Record the projects of another store", time);
  return joined;
}

/**
 * Records a team's project that has no checkout here. It gets only the remote that its id was made
 * from, or a teammate could have a later clone of anything join it.
 */
export function admitProject(
  registry: Registry,
  id: string,
  name: string,
  remotes: string[],
): void {
  const remote = remotes.find((key) => idFrom("projects", key) === id) ?? null;
  registry.set("projects", id, { ...UNUSED, id, name, remote });
  if (remote && !registry.get("remotes", remote)) registry.set("remotes", remote, id);
}

/** Makes the sessions that began under these ids part of `host`. A project of our own never is. */
export function admitGuests(registry: Registry, host: string, guests: readonly string[]): string[] {
  return guests.filter((id) => {
    if (registry.get("projects", id)) return false;
    registry.set("projects", id, { ...UNUSED, id, name: registry.project(host).name });
    mergeInto(registry, id, host);
    return true;
  });
}

/** Two projects with one remote are one. That which began before it had the remote takes in the other. */
function claim(registry: Registry, project: string, remote: string): string | undefined {
  const rivals = [project, registry.get("remotes", remote) ?? project].sort();
  const winner = rivals.find((id) => id !== idFrom("projects", remote)) ?? project;
  registry.set("remotes", remote, winner);
  const host = registry.current(winner);
  const loser = rivals.map((id) => registry.current(id)).find((id) => id !== host);
  if (loser) mergeInto(registry, loser, host);
  return loser;
}

function remotesInUse(registry: Registry): Set<string> {
  return new Set([...registry.all("checkouts")].flatMap((checkout) => remoteKey(checkout) ?? []));
}
