/** Rewrites commits, parents first. The result depends only on the old objects and the edit. */

import { USER_MEMORY_REF } from "../memory/revisions.ts";
import { readCommit, writeCommit, type Commit } from "../store/objects/commit.ts";
import { isOid, type ObjectReader, type ObjectWriter, type Oid } from "../store/objects/object.ts";
import { unlessDamaged } from "../store/pass-over.ts";
import { kindOfRef, type RefKind } from "./refs.ts";

export interface Step {
  readonly ref: string;
  readonly kind: RefKind;
  readonly oid: Oid;
  readonly commit: Commit;
  /** What each of its parents became. `null` is one that was dropped. */
  readonly parents: readonly (Oid | null)[];
  /** What a revision of memory became, for a file that names one. */
  readonly revision: (oid: Oid) => Oid;
}

export type Changes = Partial<Pick<Commit, "tree" | "subject" | "attachment">>;
/** `null` drops the commit, and with it whatever only it leads to. */
export type Edit = (step: Step) => Changes | null;

export interface HistoryOptions {
  /** Commits that need no look, nor do their ancestors. */
  isClean?: ((oid: Oid) => boolean) | undefined;
  /** The trailers that name commits which are being rewritten too. */
  links: readonly string[];
}

/** Where the commits that trailers and files name are. Only its kind matters. */
const LINKED_REF = USER_MEMORY_REF;

export class History {
  /** For each commit that was looked at. */
  readonly became = new Map<Oid, Oid | null>();
  readonly #writer: ObjectWriter;
  readonly #edit: Edit;
  readonly #options: HistoryOptions;

  constructor(writer: ObjectWriter, edit: Edit, options: HistoryOptions) {
    this.#writer = writer;
    this.#edit = edit;
    this.#options = options;
  }

  /** Yields after each commit, so that its caller can pause. */
  *steps(ref: string, tip: Oid): Generator<void, Oid | null> {
    const stack: { ref: string; oid: Oid; commit?: Commit }[] = [{ ref, oid: tip }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      if (this.became.has(top.oid) || this.#options.isClean?.(top.oid)) stack.pop();
      else if (top.commit) {
        this.became.set(top.oid, this.#rewrite(top.ref, top.oid, top.commit));
        yield;
      } else {
        const { parents, trailers } = (top.commit = readCommit(this.#writer, top.oid));
        for (const oid of this.#options.links.flatMap((name) => trailers[name] ?? []))
          if (isCommit(this.#writer, oid)) stack.push({ ref: LINKED_REF, oid });
        for (const oid of parents.toReversed()) stack.push({ ref: top.ref, oid });
      }
    }
    return this.#resultOf(tip);
  }

  rewrite(ref: string, tip: Oid): Oid | null {
    for (const steps = this.steps(ref, tip); ;) {
      const step = steps.next();
      if (step.done) return step.value;
    }
  }

  #resultOf(oid: Oid): Oid | null {
    const result = this.became.get(oid);
    return result === undefined ? oid : result;
  }

  #rewrite(ref: string, oid: Oid, commit: Commit): Oid | null {
    const parents = commit.parents.map((parent) => this.#resultOf(parent));
    const revision = (named: Oid) =>
      (isCommit(this.#writer, named) && this.rewrite(LINKED_REF, named)) || named;
    const changes = this.#edit({ ref, kind: kindOfRef(ref), oid, commit, parents, revision });
    if (!changes) return null;

    const trailers = { ...commit.trailers };
    for (const name of this.#options.links) {
      const named = trailers[name];
      if (named) trailers[name] = this.#resultOf(named) ?? named;
    }
    const {
      tree = commit.tree,
      subject = commit.subject,
      attachment = commit.attachment,
    } = changes;
    const isSame =
      tree === commit.tree &&
      subject === commit.subject &&
      attachment?.[0] === commit.attachment?.[0] &&
      parents.every((parent, at) => parent === commit.parents[at]) &&
      this.#options.links.every((name) => trailers[name] === commit.trailers[name]);
    if (isSame) return oid;
    return writeCommit(this.#writer, {
      time: commit.time,
      parents: [...new Set(parents.filter((parent) => parent !== null))],
      tree,
      subject,
      trailers,
      attachment: attachment?.filter(({ length }) => length > 0),
    });
  }
}

/** A link may name a commit that stayed on another machine. */
function isCommit(reader: ObjectReader, oid: string): boolean {
  return isOid(oid) && unlessDamaged(() => reader.read(oid))?.type === "commit";
}
