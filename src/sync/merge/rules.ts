/** What differs from one kind of branch to another when two of them are merged. */

import type { NoteChange } from "../../memory/notes.ts";
import type { Draft } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import type { FileChanges } from "../../store/objects/tree.ts";

/** The trees of a merge. `first` and `second` are in the same order on every machine. */
export interface Sides {
  base: Oid | undefined;
  first: Oid;
  second: Oid;
  /** The commits that only the first has, and only the second, newest first. */
  only: [Oid[], Oid[]];
}

/** What a merge could not settle by combining both sides. */
export interface Findings {
  /** What a rule decided, each in a sentence. */
  decided: string[];
  /** From what the result holds to the wording that lost. */
  contested: NoteChange[];
}

export interface NewCommit {
  tree: Oid;
  parents: Oid[];
  subject: string;
  time: number;
}

export interface Rules {
  /** Whether such a branch may have this file. */
  accepts(path: string, file: Buffer): boolean;
  /** What restores the rules that span files in `tree`, which is from elsewhere. `ours` keeps them. */
  mend?(draft: Draft, tree: Oid, ours: Oid | undefined): FileChanges;
  /** The changes that turn `sides.first` into the merge. */
  merge(draft: Draft, sides: Sides, findings: Findings): FileChanges;
  commit(draft: Draft, commit: NewCommit): Oid;
}
