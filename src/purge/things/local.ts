/** What only this machine keeps of purged sessions and projects. */

import { oneLine } from "../../base/text.ts";
import { Registry } from "../../projects/registry.ts";
import { isObject, type Json } from "../../sessions/events.ts";
import { chunksOf, readTip } from "../../sessions/log/branch.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import type { RefReader } from "../../store/draft.ts";
import { readCommit, TRAILER_LIMIT, writeCommit } from "../../store/objects/commit.ts";
import { parseStored } from "../../store/objects/json.ts";
import { readAs, type ObjectWriter, type Oid } from "../../store/objects/object.ts";
import { readJobs, readReceipts } from "../../work/loops/jobs.ts";
import { checkpointsOf } from "../../workspace/checkpoints.ts";
import { kindOfRef, type Tips } from "../refs.ts";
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

  const loops = loopsOf(reader, sessions, projects);
  edit("loops", (jobs) => {
    const kept = (jobs as { id: string }[]).filter(({ id }) => !loops.has(id));
    return loops.size > 0 ? kept : jobs;
  });
  edit("loop-receipts", (receipts) => without(receipts, loops));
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

/** Those of the projects, and those whose prompts the sessions ran. */
function loopsOf(reader: RefReader, sessions: readonly string[], projects: ReadonlySet<string>) {
  const [jobs, receipts] = [readJobs(reader), readReceipts(reader)];
  const ran = new Set<string | undefined>();
  for (const id of jobs.length > 0 ? sessions : []) {
    const head = reader.ref(SESSION_REFS + id);
    const chunks = head ? chunksOf(reader, readTip(reader, head)) : undefined;
    for (const event of chunks?.from(1, (_, read) => read().includes('"scheduled":')) ?? [])
      if ("scheduled" in event) ran.add(event.scheduled);
  }
  const going = jobs.filter(
    ({ id, project }) =>
      projects.has(project) || ran.has(id) || sessions.includes(receipts[id]?.last?.session ?? ""),
  );
  return new Set(going.map(({ id }) => id));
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
