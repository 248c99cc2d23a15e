/** Works out, in memory, how branches that only move forward take in another machine's. */

import { Draft, type RefReader } from "../../../store/draft.ts";
import { descends } from "../../../store/objects/ancestors.ts";
import { sharedFirstParent } from "../../../store/objects/commit.ts";
import { damaged, type Oid } from "../../../store/objects/object.ts";

/** A conversation as far as one commit. */
export interface Line {
  readonly tip: Oid;
  /** The refs that held it on this machine before the plan. What is local to them follows it. */
  readonly owners: readonly string[];
}

/** Where a line goes on that cannot stay on its branch. */
export interface Offshoot {
  readonly ref: string;
  /** Writes the commit that starts `ref` on the line. */
  start(): Oid;
}

export interface Verdict {
  /** The tip whose line keeps the branch. */
  readonly winner: Oid;
  /** Absent if the other line holds nothing that the winner lacks. */
  readonly offshoot: Offshoot | undefined;
  /** Writes the commit whose parents are the winner and then the other. */
  join(): Oid;
}

export interface Dispute {
  readonly ref: string;
  readonly held: Oid;
  readonly coming: Oid;
  /** The last commit that both lines share, if there is one. */
  readonly base: Oid | undefined;
  /** The tip that has the other as an ancestor, and so has won already. */
  readonly settled: Oid | undefined;
}

/** Its verdict must not depend on which tip is held and which is coming. */
export type Judge = (plan: Plan, dispute: Dispute) => Verdict;

/** Each offshoot parts later than the last, so only a made-up history gets this deep. */
const DEEPEST = 500;

export class Plan {
  /** It holds the new objects. Its refs are the store's, as they were before the plan. */
  readonly draft: Draft;
  /** What each ref that the plan touches becomes. */
  readonly lines = new Map<string, Line>();
  /** For each offshoot that the plan starts, the ref that it parted from. */
  readonly started = new Map<string, string>();
  readonly #outer: Plan | undefined;

  constructor(base: RefReader | Plan) {
    this.#outer = base instanceof Plan ? base : undefined;
    this.draft = new Draft(base instanceof Plan ? base.draft : base);
  }

  lineOf(ref: string): Line | undefined {
    const planned = this.lines.get(ref);
    if (planned) return planned;
    if (this.#outer) return this.#outer.lineOf(ref);
    const tip = this.draft.ref(ref);
    return tip ? { tip, owners: [ref] } : undefined;
  }

  /** Takes over a plan that was built on this one. */
  absorb({ draft, lines, started }: Plan): void {
    this.draft.absorb(draft);
    for (const [ref, line] of lines) this.lines.set(ref, line);
    for (const [ref, from] of started) this.started.set(ref, from);
  }

  /** Makes `ref` descend from `coming` too. Whichever line loses goes the same way to its offshoot. */
  merge(judge: Judge, ref: string, coming: Line, depth = 0): void {
    const held = this.lineOf(ref);
    if (!held) return void this.lines.set(ref, coming);
    if (depth > DEEPEST) throw damaged(`the lines of ${ref} never stop parting`);

    const base = sharedFirstParent(this.draft, held.tip, coming.tip);
    if (base === coming.tip) {
      if (coming.owners.length > 0) this.#set(ref, held.tip, [held, coming]);
      return;
    }
    if (base === held.tip) {
      this.#set(ref, coming.tip, [coming, held]);
      return;
    }

    let settled: Oid | undefined;
    if (descends(this.draft, held.tip, coming.tip, base)) settled = held.tip;
    else if (descends(this.draft, coming.tip, held.tip, base)) settled = coming.tip;
    if (settled === held.tip && coming.owners.length === 0) return;

    const verdict = judge(this, { ref, held: held.tip, coming: coming.tip, base, settled });
    const [winner, loser] = verdict.winner === held.tip ? [held, coming] : [coming, held];
    const { offshoot } = verdict;
    this.#set(ref, settled ?? verdict.join(), offshoot ? [winner] : [winner, loser]);
    if (!offshoot) return;
    if (this.lineOf(offshoot.ref)) this.merge(judge, offshoot.ref, loser, depth + 1);
    else {
      this.#set(offshoot.ref, offshoot.start(), [loser]);
      this.started.set(offshoot.ref, ref);
    }
  }

  #set(ref: string, tip: Oid, lines: Line[]): void {
    this.lines.set(ref, { tip, owners: lines.flatMap(({ owners }) => owners) });
  }
}
