import { ReverieError } from "../../base/errors.ts";
import { bareOf, startsId } from "../../base/ids.ts";
import { firstPage, type Page, type PageOptions } from "../../base/page.ts";
import { onlyMatch } from "../../base/selection.ts";
import { compareText, quote } from "../../base/text.ts";
import { currentTree } from "../../store/branch.ts";
import type { Draft } from "../../store/draft.ts";
import { branchOf } from "../branches.ts";
import { changesOf, isNoteChange } from "../changes.ts";
import { conflictError } from "../merge.ts";
import { DEFAULT_MAX_PARTS } from "../parts/membership.ts";
import { memoryRef } from "../revisions.ts";
import type { Site } from "../site.ts";
import { candidateOf, readSideBranch, type Candidate, type SideBranch } from "./candidate.ts";
import { digestOf, type Proposal } from "./proposal.ts";
import { approve, enqueue, notWithdrawn, reject, sideBranches, type WriteMode } from "./queue.ts";
import { planMerge, SIDE_REFS, SIDES, type MergeOptions } from "./side-branch.ts";
import { verdictOn, verdictsMatching, wasRejected } from "./verdicts.ts";

/**
 * What models have proposed, and waits for a person. A `selector` is an id or a unique start of
 * one, and finds a candidate of any project.
 */
export class Candidates {
  readonly #site: Site;

  /** @internal */
  constructor(site: Site) {
    this.#site = site;
  }

  /** Those for this project and for the user, or with `all` every project's. Newest first. */
  list(options: PageOptions & { all?: boolean | undefined } = {}): Page<Candidate> {
    const { items, more } = firstPage(this.#waiting(options.all), options);
    return { items: items.map((side) => this.#withConflicts(side)), more };
  }

  count(): number {
    return this.#waiting().length;
  }

  /** One that waits, or one that has had its verdict. */
  get(selector: string): Candidate {
    const found = this.#find(selector);
    return "tip" in found ? this.#withConflicts(found) : found;
  }

  /**
   * Merges a candidate into the memory that it was proposed for. Doing so again changes nothing.
   * It throws `CONFLICT` if memory has since changed under it, unless `keep` says which side wins.
   */
  approve(selector: string, options: MergeOptions = {}): Promise<Candidate> {
    const { keep, maxParts = DEFAULT_MAX_PARTS } = options;
    return this.#decide(selector, "approved", (draft, side, project) => {
      if (keep !== undefined && !SIDES.includes(keep)) {
        throw new ReverieError("INVALID_INPUT", `${quote(keep)} is not a side of a conflict.`, {
          hint: `Keep ${SIDES.join(" or ")}.`,
        });
      }
      if (notWithdrawn(draft, project, [side]).length === 0) {
        throw new ReverieError("CONFLICT", `${side.id} is from a dream that has been undone.`, {
          hint: "Revert the undo to bring it back.",
        });
      }
      const outcome = approve(draft, project, side, { keep, maxParts }, this.#site.store.now());
      if (!Array.isArray(outcome)) return outcome;
      const hint = `Use \`reverie memory resolve ${side.id} --keep current\` or \`--keep proposed\`, or reject it.`;
      throw conflictError(outcome, hint);
    });
  }

  /** Drops a candidate. The same proposal is refused from then on, whichever session makes it. */
  reject(selector: string): Promise<Candidate> {
    return this.#decide(selector, "rejected", (draft, side) =>
      reject(draft, side, this.#site.store.now()),
    );
  }

  /** @internal Why `proposal` is not to be put to the user, if it is not. */
  objection({ id, digest, origin }: Proposal): string | undefined {
    const { store } = this.#site;
    if (wasRejected(store, this.#site.family(), digest)) return "The user has rejected it before.";
    if (verdictOn(store, origin.project, id)) return "It has been reviewed before.";
    const twin = this.#waiting().find(
      ({ tip }) =>
        tip.kind === "propose" &&
        changesOf(store, tip).some((change) => isNoteChange(change) && digestOf(change) === digest),
    );
    return twin && `It already waits for review, as ${twin.id}.`;
  }

  /** @internal For a new note, which conflicts with nothing and so needs no earlier base. */
  propose(proposal: Proposal, writeMode: WriteMode): Promise<Candidate> {
    const { store } = this.#site;
    const { note, origin } = proposal;
    return store.transact((draft) =>
      enqueue(draft, branchOf(draft, origin.project, note.scope), proposal, writeMode, store.now()),
    );
  }

  #waiting(all = false): SideBranch[] {
    const { store } = this.#site;
    const byProject = new Map<string, SideBranch[]>();
    for (const side of sideBranches(store)) {
      const group = byProject.get(side.origin.project) ?? [];
      byProject.set(side.origin.project, group);
      group.push(side);
    }
    return [...byProject]
      .flatMap(([origin, sides]) => {
        const project = this.#site.projects.current(origin);
        const isOurs = all || project === this.#site.project();
        const shown = sides.filter(({ tip }) => isOurs || tip.scope === "user");
        return notWithdrawn(store, project, shown);
      })
      .sort((a, b) => compareText(b.tip.at, a.tip.at) || compareText(a.id, b.id));
  }

  #withConflicts(side: SideBranch): Candidate {
    const { store, projects } = this.#site;
    const live = memoryRef(side.tip.scope, projects.current(side.origin.project));
    const { conflicts } = planMerge(store, currentTree(store, live), side.tip);
    return { ...candidateOf(store, side), conflicts };
  }

  #find(selector: string): SideBranch | Candidate {
    const { store } = this.#site;
    const match = <T extends { id: string }>(matches: T[]) =>
      bareOf(selector) === ""
        ? undefined
        : onlyMatch(selector, matches, "candidate", ({ id }) => id);
    const open = [...store.snapshot().list(SIDE_REFS)]
      .map(([ref, commit]) => ({ id: ref.slice(SIDE_REFS.length), commit }))
      .filter(({ id }) => startsId(id, selector));
    const side = match(open);
    const found = side
      ? readSideBranch(store, side.id, side.commit)
      : match(verdictsMatching(store, selector));
    if (found) return found;
    throw new ReverieError("NOT_FOUND", `No candidate matches ${quote(selector)}.`, {
      hint: "`reverie memory candidates` lists them.",
    });
  }

  /** Runs `decide` unless the candidate has a verdict, which another process may just have given. */
  async #decide(
    selector: string,
    wanted: Candidate["state"],
    decide: (draft: Draft, side: SideBranch, project: string) => Candidate,
  ): Promise<Candidate> {
    const { id, origin } = this.#find(selector);
    const project = this.#site.projects.current(origin.project);
    const verdict = await this.#site.store.transact((draft) => {
      const commit = draft.ref(SIDE_REFS + id);
      if (!commit) return verdictOn(draft, origin.project, id);
      return decide(draft, readSideBranch(draft, id, commit), project);
    });
    if (verdict?.state === wanted) return verdict;
    throw new ReverieError("CONFLICT", `${id} is already ${verdict?.state ?? "withdrawn"}.`, {
      hint: verdict?.revision
        ? `\`reverie memory revert ${verdict.revision.slice(0, 10)}\` takes it back.`
        : "`reverie memory add` saves any text that you do want.",
    });
  }
}
