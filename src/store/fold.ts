import type { Disk } from "./disk/disk.ts";
import { Journal } from "./journal/journal.ts";
import { noChanges } from "./journal/record.ts";
import type { Layout } from "./layout.ts";
import { reachable } from "./objects/reachable.ts";
import { RefWriter } from "./refs/ref-writer.ts";
import type { View } from "./view.ts";
import type { Writer } from "./writer.ts";

/**
 * Turns the journal into a pack and plain refs, which is when stock git sees its changes. Call it
 * under the fold lock.
 *
 * Pack, refs and the next generation become durable in that order. Until the last step the journal
 * overrides whatever was written, so a crash at any point loses nothing. Writers carry on
 * meanwhile, and wait only for that last step.
 */
export async function fold(disk: Disk, layout: Layout, view: View, writer: Writer): Promise<void> {
  const { changes, refs } = await writer.exclusively((journal) => {
    journal.syncWhatWasRead();
    return { changes: journal.changes, refs: new Map(journal.changes.refs) };
  });
  if (refs.size === 0) return;

  const folded = reachable(changes.objects, refs.values(), new Map());
  const candidates = Array.from(folded, ([oid, { type, data }]) => ({ oid, type, data }));
  await view.objectFiles.add(candidates, "fold");
  await new RefWriter(disk, layout.gitDir, view.refFiles, layout.refWriteMarker).write(refs);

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
}
