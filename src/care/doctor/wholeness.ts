import { readCommit, type Commit } from "../../store/objects/commit.ts";
import type { Oid } from "../../store/objects/object.ts";
import { linksOf } from "../../store/objects/reachable.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains, TypedReader } from "../../store/salvage/remains.ts";

export function commitIn(remains: Remains, oid: Oid | undefined): Commit | undefined {
  return oid ? unlessDamaged(() => readCommit(remains, oid)) : undefined;
}

/** Says whether all that an object leads to can be read. Each object is looked at once. */
export class Wholeness {
  readonly #remains: TypedReader;
  readonly #known = new Map<Oid, boolean>();
  #broken: Oid[] = [];

  constructor(remains: TypedReader) {
    this.#remains = remains;
  }

  /** Whether a question so far has led to `oid`. */
  met(oid: Oid): boolean {
    return this.#known.has(oid);
  }

  /** Call it when objects have been added. */
  reconsider(): void {
    for (const oid of this.#broken) this.#known.delete(oid);
    this.#broken = [];
  }

  of(start: Oid): boolean {
    const known = this.#known;
    // Histories are too deep for recursion.
    const stack: { oid: Oid; links?: Oid[] }[] = [{ oid: start }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const { oid, links } = top;
      if (known.has(oid)) stack.pop();
      else if (links)
        this.#note(
          oid,
          links.every((link) => known.get(link)),
        );
      else {
        const type = this.#remains.typeOf(oid);
        const found =
          type === "blob" ? [] : type && unlessDamaged(() => linksOf(this.#remains.read(oid)));
        if (!found) this.#note(oid, false);
        else
          for (const link of (top.links = found)) if (!known.has(link)) stack.push({ oid: link });
      }
    }
    return known.get(start) === true;
  }

  #note(oid: Oid, isWhole: boolean): void {
    this.#known.set(oid, isWhole);
    if (!isWhole) this.#broken.push(oid);
  }
}
