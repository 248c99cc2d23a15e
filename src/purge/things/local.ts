/** What only this machine keeps of purged sessions and projects. */

import { oneLine } from "../../base/text.ts";
import { Registry } from "../../projects/registry.ts";
import { isObject, type Json, type JsonObject } from "../../sessions/events.ts";
import type { RefReader } from "../../store/draft.ts";
import { readCommit, TRAILER_LIMIT, writeCommit } from "../../store/objects/commit.ts";
import { parseStored } from "../../store/objects/json.ts";
import { readAs, type ObjectWriter, type Oid } from "../../store/objects/object.ts";
import { readJobs, type Receipt } from "../../work/loops/jobs.ts";
import { checkpointsOf } from "../../workspace/checkpoints.ts";
import { kindOfRef, type Tips } from "../refs.ts";
import { mapMembers } from "../text/values.ts";
import { editJson, treeEditor } from "../trees.ts";

const LOCAL = "refs/local/";

/** Changes `tips`, which were `before` until `sessions` went. Gives the ids of the loops that go. */
export function dropLocal(
  writer: ObjectWriter,
  before: Tips,
  tips: Map<string, Oid>,
  { sessions, projects }: { sessions: readonly string[]; projects: ReadonlySet<string> },
): string[] {
  const reader: RefReader = { read: (oid) => writer.read(oid), ref: (name) => before.get(name) };
  const edit = (name: string, change: (value: Json) => Json) => {
    const blob = tips.get(LOCAL + name);
    if (blob) tips.set(LOCAL + name, editJson(writer, blob, change));
  };

  // A loop is the user's, and outlasts the sessions that ran it.
  const loops = new Set(
    readJobs(reader).flatMap(({ id, project }) => (projects.has(project) ? id : [])),
  );
  edit("loops", (jobs) => {
    const kept = (jobs as { id: string }[]).filter(({ id }) => !loops.has(id));
    return loops.size > 0 ? kept : jobs;
  });
  edit("loop-receipts", (receipts) =>
    mapMembers(without(receipts, loops), "", (receipt) => {
      const ran = (receipt as unknown as Receipt).last?.session ?? "";
      return sessions.includes(ran) ? { ...(receipt as JsonObject), last: null } : receipt;
    }),
  );
  for (const name of ["choices", "dreamed"]) edit(name, (byId) => without(byId, projects));
  for (const project of projects) tips.delete(`${LOCAL}unfinished-dreams/${project}`);

  // The scans of a folder hold every state of the files that the sessions wrote there.
  const roots = new Set(
    sessions.flatMap((id) => [...checkpointsOf(reader, id)].map(({ root }) => root)),
  );
  if (projects.size > 0)
    for (const root of unregister(writer, reader, tips, projects)) roots.add(root);
  const trailers = new Set([...roots].map((root) => oneLine(root, TRAILER_LIMIT)));
  for (const [ref, tip] of before)
    if (kindOfRef(ref) === "scans" && trailers.has(readCommit(writer, tip).trailers.Root ?? ""))
      tips.delete(ref);
  return [...loops];
}

/** Starts the registry's history again, without `projects`. Gives the folders that were theirs. */
function unregister(
  writer: ObjectWriter,
  reader: RefReader,
  tips: Map<string, Oid>,
  projects: ReadonlySet<string>,
): string[] {
  const [ref, registry] = [`${LOCAL}projects`, new Registry(reader)];
  const head = tips.get(ref);
  if (!head) return [];
  const checkouts = [...registry.all("checkouts")].filter((one) =>
    projects.has(registry.projectOf(one)),
  );
  const ids = new Set([...projects, ...checkouts.map(({ id }) => id)]);
  const edit = treeEditor(writer, (blob) => {
    const value = parseStored(readAs(writer, blob, "blob")) as Json;
    if (ids.has((isObject(value) ? value.id : value) as string)) return null;
    return editJson(writer, blob, (record) =>
      isObject(record) && isObject(record.left) && ids.has(record.left.project as string)
        ? { ...record, left: null }
        : without(record, ids),
    );
  });
  const old = readCommit(writer, head);
  const tree = edit(old.tree);
  const start = { ...old, tree, parents: [], subject: "Forget a purged project" };
  if (tree !== old.tree) tips.set(ref, writeCommit(writer, start));
  return checkouts.map(({ root }) => root);
}

function without(record: Json, keys: ReadonlySet<string>): Json {
  if (!isObject(record) || !Object.keys(record).some((key) => keys.has(key))) return record;
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.has(key)));
}
