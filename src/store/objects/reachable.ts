import { parseCommit } from "./commit.ts";
import type { GitObject, Oid } from "./object.ts";
import { parseTree } from "./tree.ts";

/** The objects that `object` names. */
export function linksOf({ type, data }: GitObject): Oid[] {
  if (type === "tree") return parseTree(data).map((entry) => entry.oid);
  // A tag, which only stock git makes, starts with "object " and an id.
  if (type === "tag") return [data.toString("latin1", 7, 47)];
  if (type === "blob") return [];
  const { parents, tree } = parseCommit(data);
  return [...parents, tree];
}

/** Those of `objects` that `tips` lead to, newest first, leaving out what `known` holds. */
export function reachable(
  objects: ReadonlyMap<Oid, GitObject>,
  tips: Iterable<Oid | null>,
  known: Pick<ReadonlySet<Oid>, "has">,
): Map<Oid, GitObject> {
  const found = new Map<Oid, GitObject>();
  const stack = [...tips].filter((oid) => oid !== null);
  for (let oid = stack.pop(); oid; oid = stack.pop()) {
    const object = objects.get(oid);
    if (!object || found.has(oid) || known.has(oid)) continue;
    found.set(oid, object);
    for (const link of linksOf(object)) stack.push(link);
  }
  return found;
}
