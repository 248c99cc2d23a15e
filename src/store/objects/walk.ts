import { paced } from "../../base/pace.ts";
import { readCommit } from "./commit.ts";
import type { ObjectReader, Oid } from "./object.ts";
import { linksOf } from "./reachable.ts";
import { parseTree } from "./tree.ts";

const [FOLDER, SUBMODULE] = ["40000", "160000"];

/**
 * Yields each object that `tips` lead to and `seen` lacks, and adds it to `seen`. A blob that a
 * tree names is not read, so it may be missing.
 */
export function* walkObjects(
  reader: ObjectReader,
  tips: Iterable<Oid>,
  seen: Set<Oid>,
): Generator<[oid: Oid, wasRead: boolean]> {
  const stack = [...tips];
  for (let oid = stack.pop(); oid; oid = stack.pop()) {
    if (seen.has(oid)) continue;
    const object = reader.read(oid);
    seen.add(oid);
    yield [oid, true];
    if (object.type !== "tree") stack.push(...linksOf(object));
    for (const entry of object.type === "tree" ? parseTree(object.data) : []) {
      if (entry.mode === SUBMODULE || seen.has(entry.oid)) continue;
      if (entry.mode === FOLDER) stack.push(entry.oid);
      else {
        seen.add(entry.oid);
        yield [entry.oid, false];
      }
    }
  }
}

/**
 * What `tips` lead to, less the commits that `without` lead to and the files of those of them that
 * the rest builds on. As in git, an object that only an older commit of theirs holds is not left out.
 */
export async function objectsBetween(
  reader: ObjectReader,
  tips: readonly Oid[],
  without: readonly Oid[],
  signal: AbortSignal | undefined,
): Promise<Set<Oid>> {
  const seen = new Set<Oid>();
  if (without.length > 0) {
    await paced(ancestry(reader, without, seen), signal);
    const boundary = new Set<Oid>();
    await paced(ancestry(reader, tips, new Set(seen)), signal, (parents) => {
      for (const parent of parents) if (seen.has(parent)) boundary.add(parent);
    });
    const trees = Array.from(boundary, (commit) => readCommit(reader, commit).tree);
    await paced(walkObjects(reader, trees, seen), signal);
  }
  const found = new Set<Oid>();
  await paced(walkObjects(reader, tips, seen), signal, ([oid]) => found.add(oid));
  return found;
}

/** Adds to `seen` the commits that `tips` lead to, and yields the parents of each. */
function* ancestry(reader: ObjectReader, tips: readonly Oid[], seen: Set<Oid>) {
  const stack = tips.filter((tip) => reader.read(tip).type === "commit");
  for (let oid = stack.pop(); oid; oid = stack.pop()) {
    if (seen.has(oid)) continue;
    seen.add(oid);
    const { parents } = readCommit(reader, oid);
    stack.push(...parents);
    yield parents;
  }
}
