import { basename, join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { removeFile } from "../disk/files.ts";
import { damaged, hashObject, type Oid } from "../objects/object.ts";
import { compress, type PackCandidate } from "./compress.ts";
import { isMalformed, type ObjectFiles } from "./object-files.ts";
import type { PackedObject, PackReader } from "./pack-reader.ts";
import { writePack } from "./pack-writer.ts";

/** How many packs that could be merged are left alone. */
const TOLERATED_PACKS = 10;
const WORTHWHILE_PACKS = 6;
/** The most that one repack copies, which bounds its time and its memory. */
export const BUDGET_BYTES = 48 << 20;
/**
 * Each pack that a turn leaves behind holds the log's last chunk in full. Packs up to this size
 * are taken apart to turn those copies into deltas; larger ones have little to gain.
 */
export const REDELTA_BYTES = 512 << 10;

/**
 * The packs that are due to be merged: the smallest, and each next one that is at most twice the
 * size of those before it. A byte that is copied thus lands in a pack at least half as large
 * again, so it is copied only a logarithmic number of times.
 */
export function packsToMerge(disk: Disk, objects: ObjectFiles): PackReader[] {
  const candidates = objects.packs
    .filter((pack) => pack.size <= BUDGET_BYTES / 3 && !disk.stat(`${pack.path}.keep`))
    .sort((a, b) => a.size - b.size);
  if (candidates.length <= TOLERATED_PACKS) return [];

  const chosen: PackReader[] = [];
  let total = 0;
  for (const pack of candidates) {
    if (total + pack.size > BUDGET_BYTES || (chosen.length >= 2 && pack.size > 2 * total)) break;
    chosen.push(pack);
    total += pack.size;
  }
  // Beside ten large packs, every small write would otherwise be merged with the one before.
  const canWait = chosen.length < WORTHWHILE_PACKS && candidates.length <= 2 * TOLERATED_PACKS;
  return canWait ? [] : chosen;
}

/**
 * Merges packs if that is due. Every object is copied, reachable or not:
 * the journal, or a writer in another process, may rely on any. Call it under the repack lock.
 */
export async function repack(disk: Disk, objects: ObjectFiles): Promise<void> {
  objects.rescan();
  const packs = packsToMerge(disk, objects);
  if (packs.length === 0) return;

  const { copied, takenApart } = gather(disk, packs);
  const merged = [...copied, ...(await compress(takenApart))];
  const path = writePack(disk, objects.packFolder, "repack", merged);
  // The new pack must survive a crash before any old one goes.
  disk.syncFolder(objects.packFolder);

  // Stock git may have built a combined index, which would name the packs removed here.
  removeFile(disk, join(objects.packFolder, "multi-pack-index"));
  for (const pack of packs) if (pack.path !== path) removePack(disk, pack.path);
  objects.rescan();
}

export function removePack(disk: Disk, path: string): void {
  // The index goes last. Left alone by a crash it is small, and every reader ignores it.
  for (const ending of ["pack", "rev", "bitmap", "mtimes", "idx"])
    removeFile(disk, `${path}.${ending}`);
}

/** Largest packs first, so that whatever a copied delta builds on is copied too. */
function gather(disk: Disk, packs: PackReader[]) {
  const copied: PackedObject[] = [];
  const takenApart: PackCandidate[] = [];
  const seen = new Set<Oid>();
  for (const pack of packs.toReversed()) {
    try {
      for (const packed of pack.packedObjects(pack.index.entries())) {
        const { oid } = packed;
        if (seen.has(oid)) continue;
        seen.add(oid);
        if (pack.size > REDELTA_BYTES) copied.push(packed);
        else {
          const object = pack.readAt(packed.offset);
          if (hashObject(object) !== oid) throw new RangeError(`object ${oid} has another id`);
          takenApart.push({
            oid,
            ...object,
            ...("type" in packed && { deflated: packed.deflated }),
          });
        }
      }
    } catch (error) {
      if (!isMalformed(error)) throw error;
      // Git's own mark for a pack to leave alone. It keeps the evidence, and lets the rest merge.
      disk.open(`${pack.path}.keep`, "ensure").close();
      throw damaged(`in ${basename(pack.path)}, ${messageOf(error)}`, error);
    }
  }
  return { copied, takenApart };
}
