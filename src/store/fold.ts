import type { Disk } from "./disk/disk.ts";
import { Journal } from "./journal/journal.ts";
import { noChanges, type Changes } from "./journal/record.ts";
import type { Layout } from "./layout.ts";
import { reachable } from "./objects/reachable.ts";
import { RefWriter } from "./refs/ref-writer.ts";
import { updateRoll } from "./refs/roll.ts";
import type { View } from "./view.ts";
import type { Writer } from "./writer.ts";

export interface FoldContext {
  disk: Disk;
  layout: Layout;
  view: View;
  writer: Writer;
  passingRefs: (() => Promise<string[]>) | undefined;
}

/** What is held back is written again by every fold, so there must not be much of it. */
const MOST_HELD_BACK_BYTES = 4 << 20;

/**
 * Turns the journal into a pack and plain refs, which is when stock git sees its changes. Call it
 * under the fold lock.
 *
 * Pack, refs and the next generation become durable in that order. Until the last step the journal
 * overrides whatever was written, so a crash at any point loses nothing. Writers carry on
 * meanwhile, and wait only for that last step.
 */
export async function fold({
  disk,
  layout,
  view,
  writer,
  passingRefs,
}: FoldContext): Promise<void> {
  const passing = (await passingRefs?.()) ?? [];
  const { changes, refs } = await writer.exclusively((journal) => {
    journal.syncWhatWasRead();
    return { changes: journal.changes, refs: new Map(journal.changes.refs) };
  });
  const held = heldBack(changes.objects, refs, new Set(passing));
  if (refs.size === held.length) return;
  // On disk they count as deleted, or an earlier value would outlive the refs that it went with.
  for (const name of held) refs.set(name, null);

  const folded = reachable(changes.objects, refs.values(), new Map());
  const candidates = Array.from(folded, ([oid, { type, data }]) => ({ oid, type, data }));
  await view.objectFiles.add(candidates, "fold");
  await new RefWriter(disk, layout.gitDir, view.refFiles, layout.refWriteMarker).write(refs);
  updateRoll(disk, layout.roll, refs);

  await writer.exclusively((journal) => {
    const carried = noChanges();
    for (const [name, oid] of journal.changes.refs) {
      if (refs.get(name) !== oid) carried.refs.set(name, oid);
    }
    for (const [oid, object] of reachable(journal.changes.objects, carried.refs.values(), folded)) {
      carried.objects.set(oid, object);
    }
    Journal.start(disk, layout.journal, carried);
  });
  // Lets go of the old generation's objects, which an idle process would otherwise keep.
  view.catchUp();
}

/** As many of the refs `names` as can stay in the journal. */
function heldBack(
  objects: Changes["objects"],
  refs: Changes["refs"],
  names: Set<string>,
): string[] {
  const passing = [...refs].filter(([name, oid]) => oid && names.has(name));
  if (passing.length === 0) return [];
  const lasting = [...refs].flatMap(([name, oid]) => (names.has(name) ? [] : [oid]));
  const packed = reachable(objects, lasting, new Set());
  let bytes = 0;
  return passing.flatMap(([name, oid]) => {
    for (const { data } of reachable(objects, [oid], packed).values()) bytes += data.length;
    return bytes <= MOST_HELD_BACK_BYTES ? [name] : [];
  });
}
