/** Reads every copy of every object in the store, to show that none holds what was purged. */

import { ReverieError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { GitObject, ObjectReader, Oid } from "../store/objects/object.ts";
import { linksOf } from "../store/objects/reachable.ts";
import { parseTree, readTree } from "../store/objects/tree.ts";
import type { Store } from "../store/store.ts";
import { parseName } from "../workspace/entries.ts";
import type { Needle } from "./text/needle.ts";

/** All that `tips` lead to. Blobs below a tree are not read. */
export function reachedFrom(reader: ObjectReader, tips: Iterable<Oid>): Set<Oid> {
  const [reached, blobs] = [new Set(tips), new Set<Oid>()];
  for (const oid of reached) {
    const object = reader.read(oid);
    if (object.type !== "tree") for (const link of linksOf(object)) reached.add(link);
    else
      for (const entry of readTree(reader, oid))
        (entry.mode === "40000" ? reached : blobs).add(entry.oid);
  }
  for (const blob of blobs) reached.add(blob);
  return reached;
}

function shows(needle: Needle, { type, data }: GitObject): boolean {
  if (type !== "tree") return needle.remainsIn(data);
  const names = parseTree(data).map(({ name }) => parseName(name).name);
  return needle.remainsIn(Buffer.from(names.join("\0"), "latin1"));
}

/**
 * Gives the number of objects read. None may hold one of `needles`, and those of `former`, which
 * are all that the moved refs led to, may remain only if a ref still leads to them.
 */
export async function prove(
  store: Store,
  { needles, former }: { needles: readonly Needle[]; former: ReadonlySet<Oid> },
  { signal, onRead }: { signal?: AbortSignal | undefined; onRead: (count: number) => void },
): Promise<number> {
  const [kept, faults] = [new Set<Oid>(), new Set<string>()];
  let count = 0;
  for await (const stored of store.everyObject(signal)) {
    onRead(++count);
    if (!("object" in stored)) {
      throw new ReverieError("DAMAGED", `The purge cannot be proved: ${stored.path} is damaged.`, {
        hint: "Run `reverie doctor --repair`, and then the purge again.",
      });
    }
    if (needles.some((needle) => shows(needle, stored.object))) faults.add(stored.oid);
    if (former.has(stored.oid)) kept.add(stored.oid);
  }
  if (kept.size > 0) {
    const live = reachedFrom(store, store.snapshot().list("refs/").values());
    for (const oid of kept) if (!live.has(oid)) faults.add(oid);
  }
  if (faults.size > 0) throw cameBack(plural(faults.size, "object"));
  return count;
}

export function cameBack(where: string): ReverieError {
  return new ReverieError(
    "CONFLICT",
    `After the purge, what should be gone is still in ${where}.`,
    {
      hint: "Another process may have written it again meanwhile. End that, and run the purge again.",
    },
  );
}
