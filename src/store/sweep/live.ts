import { hasCode } from "../../base/errors.ts";
import { paced } from "../../base/pace.ts";
import type { ObjectReader, Oid } from "../objects/object.ts";
import { walkObjects } from "../objects/walk.ts";
import type { View } from "../view.ts";

/** The objects that a sweep must keep. It only grows, as it follows what others write meanwhile. */
export class Live {
  readonly objects = new Set<Oid>();
  readonly #view: View;
  /** Packs that held no object unknown to the sweep when it looked. */
  readonly #accounted = new Set<string>();

  constructor(view: View) {
    this.#view = view;
  }

  /**
   * The long first walk, which takes no lock. Throws `DAMAGED` if a ref leads to an object that is
   * missing or, when `thorough`, to a blob that is not intact.
   */
  async mark(
    thorough: boolean,
    signal: AbortSignal | undefined,
    onStep: () => void,
  ): Promise<void> {
    const tips = this.#view.snapshot().list("refs/").values();
    const reader = this.#view.lasting();
    await paced(walkObjects(reader, tips, this.objects), signal, ([oid, wasRead]) => {
      if (!wasRead && (thorough || !this.#view.has(oid))) reader.read(oid);
      onStep();
    });
  }

  /** Takes in what refs have come to reach. Call it under the journal lock. */
  followRefs(): void {
    this.#keep(this.#view, this.#view.snapshot().list("refs/").values());
  }

  accountFor(pack: string): void {
    this.#accounted.add(pack);
  }

  /**
   * Also takes in all that was written since the notice, even if no ref reaches it now: writers
   * trust any such object to have its links. Call it under the fold and journal locks.
   */
  followWrites(): void {
    const view = this.#view;
    this.followRefs();
    view.objectFiles.rescan();
    const fresh = view.objectFiles.packs.filter(({ path }) => !this.#accounted.has(path));
    const written = fresh.flatMap((pack) => pack.index.entries().map(({ oid }) => oid));
    for (const { path } of fresh) this.accountFor(path);
    for (const oid of [...written, ...(view.journal?.changes.objects.keys() ?? [])]) {
      try {
        this.#keep(view, [oid]);
      } catch (error) {
        // No ref leads here, so nothing is lost with it.
        if (!hasCode(error, "DAMAGED")) throw error;
      }
    }
  }

  #keep(reader: ObjectReader, tips: Iterable<Oid>): void {
    const walk = walkObjects(reader, tips, this.objects);
    while (!walk.next().done);
  }
}
