/** The meta branch. Each tombstone has a random name, so two of them merge by union. */

import { plural } from "../base/text.ts";
import { commitFiles, treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import { META_REF } from "../store/format.ts";
import { descends } from "../store/objects/ancestors.ts";
import { firstParents, readCommit, writeCommit } from "../store/objects/commit.ts";
import { writeJson } from "../store/objects/json.ts";
import type { ObjectReader, ObjectWriter, Oid } from "../store/objects/object.ts";
import { editTree, walkFiles } from "../store/objects/tree.ts";
import {
  isWithin,
  readTombstones,
  storedForm,
  tombstonePath,
  tombstonesAt,
  type Tombstone,
} from "../store/tombstones.ts";

/** `null` is the whole store. Otherwise a remote shares only these. */
export interface Reach {
  projects: readonly string[] | null;
}

const filesOf = (writer: ObjectWriter, tombstones: readonly Tombstone[]) =>
  tombstones.map((one) => [tombstonePath(one), writeJson(writer, storedForm(one))] as const);

/** Those that `theirMeta` has, and this side has not yet applied as widely. */
export function lacking(
  ours: readonly Tombstone[],
  reader: ObjectReader,
  theirMeta: Oid | undefined,
  { projects }: Reach,
): Tombstone[] {
  const known = new Set(
    ours.flatMap((one) => [one, { ...one, isConfined: true }]).map(tombstonePath),
  );
  return tombstonesAt(reader, theirMeta)
    .filter((one) => isWithin(one, projects))
    .map((one) => (projects ? { ...one, isConfined: true } : one))
    .filter((one) => !known.has(tombstonePath(one)));
}

export function addTombstones(draft: Draft, tombstones: readonly Tombstone[], time: number): void {
  const subject = `Record ${plural(tombstones.length, "tombstone")}`;
  if (tombstones.length > 0)
    commitFiles(draft, META_REF, filesOf(draft, tombstones), { subject, time });
}

/**
 * Joins the meta branch of a remote that has the whole store. Apply its unknown purges first, since
 * afterwards they count as applied. Both sides get the same commit.
 *
 * `before` is our tip before those purges were applied. The commits that recorded them give way to
 * the remote's if they say nothing more, or every machine that follows a purge would push a merge.
 */
export function mergeMeta(draft: Draft, theirs: Oid, before: Oid): void {
  const ours = draft.ref(META_REF);
  if (ours && descends(draft, ours, theirs)) return;
  const onlyRepeats =
    treeOf(draft, ours) === treeOf(draft, theirs) && descends(draft, theirs, before);
  let to = theirs;
  if (ours && !onlyRepeats && !descends(draft, theirs, ours)) {
    const parents = [ours, theirs].sort();
    const commits = parents.map((oid) => readCommit(draft, oid));
    const tree = editTree(
      draft,
      undefined,
      commits.flatMap((one) => [...walkFiles(draft, one.tree)]),
    );
    const time = Math.max(...commits.map((one) => one.time));
    to = writeCommit(draft, { tree, parents, time, subject: "Join two machines", trailers: {} });
  }
  draft.update(META_REF, { from: ours, to });
}

/**
 * What a shared remote's meta branch should become: `theirs`, with the tombstones of its projects
 * and nothing of our other history. No ref here keeps the result, so push it before any fold.
 */
export function sharedMeta(draft: Draft, theirs: Oid | undefined, { projects }: Reach) {
  const base = theirs ?? [...firstParents(draft, draft.ref(META_REF))].at(-1)?.[0];
  const told = new Set(tombstonesAt(draft, base).map(({ id }) => id));
  const news = readTombstones(draft)
    .filter((one) => isWithin(one, projects) && !told.has(one.id))
    .map((one) => ({ ...one, isConfined: false }));
  if (!base || news.length === 0) return base;
  return writeCommit(draft, {
    tree: editTree(draft, treeOf(draft, base), filesOf(draft, news)),
    parents: [base],
    time: Math.max(...news.map(({ at }) => Date.parse(at) || 0)),
    subject: `Record ${plural(news.length, "tombstone")}`,
    trailers: {},
  });
}
