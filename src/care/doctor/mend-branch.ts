/** Mends a branch that is no session's: exactly where neighbouring commits allow, or else by patching. */

import { decodeNote, idInPath } from "../../memory/note.ts";
import { REGISTRY_REF } from "../../projects/registry.ts";
import { writeCommit, type Commit } from "../../store/objects/commit.ts";
import { parseStored } from "../../store/objects/json.ts";
import { hashObject, type Oid } from "../../store/objects/object.ts";
import { encodeTree, readTree, writeTree, type TreeEntry } from "../../store/objects/tree.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { branchOf } from "./stray-branch.ts";
import type { Bench } from "./mend-session.ts";
import { areaOf } from "./report.ts";
import { latestState } from "./strays.ts";
import { commitIn } from "./wholeness.ts";

const FOLDER = "40000";
const MOST_STRAYS_TRIED = 500;

/** Writes again each missing tree that differs in one entry from its version before or after. */
export function rebuildTrees({ remains, wholeness, strays }: Bench, head: Oid): void {
  const spare = {
    tree: strays.ofType("tree").slice(0, MOST_STRAYS_TRIED),
    blob: strays.ofType("blob").slice(0, MOST_STRAYS_TRIED),
  };
  const rebuild = (tree: Oid, neighbours: (Oid | undefined)[]) => {
    if (wholeness.of(tree)) return;
    const versions = neighbours.flatMap((oid) => {
      const entries = entriesOf(remains, oid);
      return entries ? [entries] : [];
    });
    for (const variant of remains.typeOf(tree) ? [] : variantsOf(versions, spare)) {
      const data = encodeTree(variant);
      if (hashObject({ type: "tree", data }) !== tree) continue;
      remains.write("tree", data);
      break;
    }
    for (const { mode, name, oid } of entriesOf(remains, tree) ?? [])
      if (mode === FOLDER)
        rebuild(
          oid,
          versions.map((entries) => entries.find((entry) => entry.name === name)?.oid),
        );
  };
  const history = historyOf(remains, head, () => undefined);
  for (const [position, { commit }] of history.entries())
    rebuild(commit.tree, [
      commitIn(remains, commit.parents[0])?.tree,
      history[position + 1]?.commit.tree,
    ]);
  wholeness.reconsider();
}

function* variantsOf(
  versions: TreeEntry[][],
  spare: Record<"tree" | "blob", Oid[]>,
): Generator<TreeEntry[]> {
  for (const base of versions) {
    for (const entry of versions.flat()) {
      const others = base.filter(({ name }) => name !== entry.name);
      yield others;
      for (const oid of [entry.oid, ...spare[entry.mode === FOLDER ? "tree" : "blob"]])
        yield [...others, { ...entry, oid }];
    }
  }
}

/** The branch's new head, if any is left. A lost file or folder stays as the commit before had it. */
export function mendBranch(
  bench: Bench,
  name: string,
  head: Oid,
  losses: string[],
): Oid | undefined {
  const { remains, wholeness, strays } = bench;
  // A rewind through a checkpoint that lacks a file would delete that file.
  if (areaOf(name) === "checkpoints" || name.startsWith("refs/heads/dreams/")) return undefined;
  if (remains.typeOf(head) === "tree") return patch(bench, head, undefined, "", losses, new Set());

  const sessions = new Map(
    [...remains.refs].flatMap(([ref, oid]) => {
      const state = areaOf(ref) === "session" ? latestState(remains, oid) : undefined;
      return state ? [[state.id, state] as const] : [];
    }),
  );
  const earlier = strays.tips.filter((tip) => branchOf(remains, tip, sessions, []) === name);
  const history = historyOf(remains, head, (missing) => {
    losses.push(`commit ${missing}`);
    return earlier.shift();
  });
  const renamed = new Map<Oid, Oid | undefined>();
  const sensible = new Set<Oid>();
  let last: Oid | undefined;
  for (const { oid, commit, parents: former } of history) {
    const parents = [...new Set(former.flatMap((parent) => renamed.get(parent) ?? []))];
    // A thread's files refer to each other, as the registry's do, so their commits count only whole.
    const tree =
      areaOf(name) === "thread" || name === REGISTRY_REF
        ? wholeness.of(commit.tree)
          ? commit.tree
          : undefined
        : patch(bench, commit.tree, commitIn(remains, parents[0])?.tree, "", losses, sensible);
    if (!tree) losses.push(`commit ${oid}`);
    const isSame = tree === commit.tree && parents.join() === commit.parents.join();
    const trailers = { ...commit.trailers };
    for (const [key, value] of Object.entries(trailers))
      trailers[key] = renamed.get(value) ?? value;
    last = isSame
      ? oid
      : tree
        ? writeCommit(remains, { ...commit, tree, parents, trailers })
        : parents[0];
    renamed.set(oid, last);
  }
  return last;
}

function patch(
  bench: Bench,
  tree: Oid,
  before: Oid | undefined,
  path: string,
  losses: string[],
  sensible: Set<Oid>,
): Oid | undefined {
  const { remains } = bench;
  if (sensible.has(tree)) return tree;
  const entries = entriesOf(remains, tree);
  if (!entries) {
    losses.push(`changes in ${path || "a commit"}`);
    return before;
  }
  const former = entriesOf(remains, before) ?? [];
  const kept = entries.flatMap((entry) => {
    const old = former.find(({ name, mode }) => name === entry.name && mode === entry.mode)?.oid;
    let oid: Oid | undefined = entry.oid;
    if (entry.mode === FOLDER)
      oid = patch(bench, oid, old, `${path}${entry.name}/`, losses, sensible);
    else if (sensible.has(oid) || isReadable(remains, path + entry.name, oid)) sensible.add(oid);
    else {
      losses.push(`${old ? "a version of " : ""}${path}${entry.name}`);
      oid = old;
    }
    return oid ? [{ ...entry, oid }] : [];
  });
  const patched = kept.length > 0 || path === "" ? writeTree(remains, kept) : undefined;
  if (patched === tree) sensible.add(tree);
  return patched;
}

function isReadable(remains: Remains, path: string, blob: Oid): boolean {
  const parse = path.endsWith(".json") ? parseStored : idInPath(path) ? decodeNote : Boolean;
  return unlessDamaged(() => parse(remains.read(blob).data)) !== undefined;
}

function entriesOf(remains: Remains, tree: Oid | undefined): TreeEntry[] | undefined {
  return tree ? unlessDamaged(() => readTree(remains, tree)) : undefined;
}

/** The commits that can be read, parents first. `instead` may name one to stand for a missing one. */
function historyOf(remains: Remains, head: Oid, instead: (missing: Oid) => Oid | undefined) {
  const history: { oid: Oid; commit: Commit; parents: Oid[] }[] = [];
  const seen = new Set<Oid>();
  const present = (oids: readonly Oid[]) =>
    oids.flatMap((oid) => (commitIn(remains, oid) ? oid : (instead(oid) ?? [])));
  const stack: (Oid | (typeof history)[number])[] = present([head]);
  for (let top = stack.pop(); top; top = stack.pop()) {
    if (typeof top !== "string") history.push(top);
    else if (!seen.has(top)) {
      seen.add(top);
      const commit = commitIn(remains, top);
      const parents = present(commit?.parents ?? []);
      if (commit) stack.push({ oid: top, commit, parents }, ...parents);
    }
  }
  return history;
}
