/** Runs one purge over a set of refs. It writes objects, and moves no ref. */

import { compareText } from "../base/text.ts";
import { SIDE_REFS } from "../memory/review/side-branch.ts";
import { USER_MEMORY_REF } from "../memory/revisions.ts";
import type { ObjectWriter, Oid } from "../store/objects/object.ts";
import { History, type Edit } from "./history.ts";
import type { Tips } from "./refs.ts";

/** What one purge does to each thing that a ref can name. */
export interface Eraser {
  /** False if the ref surely stays as it is. */
  reaches(ref: string): boolean;
  /** Whether the ref goes, with all that only it leads to. */
  drops(ref: string): boolean;
  commit: Edit;
  tree(oid: Oid): Oid;
  blob(oid: Oid, ref: string): Oid;
}

export interface Bench {
  /** It reads the old objects, and at least the trees that it has written. */
  readonly writer: ObjectWriter;
  /** Called between commits, with the share of the refs that is done. */
  readonly pause?: ((done: number, total: number) => Promise<void> | undefined) | undefined;
  /** Commits that need no look for text, nor do their ancestors. */
  readonly isClean?: ((oid: Oid) => boolean) | undefined;
}

export function historyFor({ writer, isClean }: Bench, tips: Tips, edit: Edit): History {
  // `With` names a commit of the user's memory, which a shared remote's purge must not reach.
  const links = tips.has(USER_MEMORY_REF) ? ["Reverts", "With"] : ["Reverts"];
  return new History(writer, edit, { links, isClean });
}

/** What `tips` become. */
export async function erase(bench: Bench, tips: Tips, eraser: Eraser, history: History) {
  const after = new Map<string, Oid>();
  const rewrite = async (ref: string, tip: Oid, done: number): Promise<Oid | null> => {
    if (eraser.drops(ref)) return null;
    if (!eraser.reaches(ref)) return tip;
    const { type } = bench.writer.read(tip);
    if (type === "blob") return eraser.blob(tip, ref);
    if (type === "tree") return eraser.tree(tip);
    for (const steps = history.steps(ref, tip); ;) {
      const step = steps.next();
      if (step.done) return step.value;
      const paused = bench.pause?.(done, tips.size);
      if (paused) await paused;
    }
  };
  for (const [done, [ref, tip]] of inOrder(tips).entries()) {
    const result = await rewrite(ref, tip, done);
    if (result) after.set(ref, result);
  }
  return after;
}

/** A commit is met first on the branch that it belongs to, and only then from what builds on it. */
function inOrder(tips: Tips): [string, Oid][] {
  const isSide = (ref: string) =>
    Number(!ref.startsWith("refs/heads/") || ref.startsWith(SIDE_REFS));
  return [...tips].sort(([a], [b]) => isSide(a) - isSide(b) || compareText(a, b));
}
