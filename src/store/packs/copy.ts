import { breathe } from "../../base/pace.ts";
import type { ObjectReader, Oid } from "../objects/object.ts";
import { compress, type PackCandidate } from "./compress.ts";
import { isMalformed, lists } from "./object-files.ts";
import type { PackedObject, PackReader } from "./pack-reader.ts";
import { REDELTA_BYTES } from "./repack.ts";

export interface Copying {
  /** They must stay open throughout. */
  packs: readonly PackReader[];
  /** For whatever cannot be copied as it is: loose, journalled, damaged, or a delta with no base. */
  reader: ObjectReader;
  /** What to copy. It is emptied. */
  wanted: Set<Oid>;
  /** Whether the output already holds `base`, so that a delta may build on it. */
  isWritten: (base: Oid) => boolean;
  /** Takes small packs apart, to find deltas between them. */
  redelta?: boolean;
  signal?: AbortSignal | undefined;
}

const MOST_RAW_BYTES = 16 << 20;
const BREATH_BYTES = 4 << 20;
/** So few objects are quicker to look up than a large index is to read. */
const FEW_OBJECTS = 64;

/**
 * Yields the wanted objects in runs, reusing deflated bytes and deltas where it can. A delta's base
 * is earlier in its run, or is one that `isWritten` vouched for since the run before.
 */
export async function* copyObjects(copying: Copying): AsyncGenerator<PackedObject[]> {
  const { packs, reader, wanted, isWritten, signal } = copying;
  const raw: PackCandidate[] = [];
  let [rawBytes, copiedBytes] = [0, 0];
  const takeApart = (oid: Oid, deflated?: Buffer) => {
    const { type, data } = reader.read(oid);
    raw.push({ oid, type, data, ...(deflated && { deflated: Buffer.from(deflated) }) });
    rawBytes += data.length;
  };
  const rebuilt = async () => {
    await breathe(signal);
    rawBytes = 0;
    return compress(raw.splice(0));
  };

  for (const pack of packs) {
    if (wanted.size < FEW_OBJECTS && pack.size > REDELTA_BYTES && !holdsAny(pack, wanted)) continue;
    const isTakenApart = copying.redelta && pack.size <= REDELTA_BYTES;
    for (const packed of untilMalformed(pack, wanted)) {
      wanted.delete(packed.oid);
      if (isTakenApart) takeApart(packed.oid, "type" in packed ? packed.deflated : undefined);
      else if ("base" in packed && !isWritten(packed.base)) takeApart(packed.oid);
      else yield [packed];
      if (rawBytes >= MOST_RAW_BYTES) yield await rebuilt();
      if ((copiedBytes += packed.deflated.length) < BREATH_BYTES) continue;
      copiedBytes = 0;
      await breathe(signal);
    }
  }
  for (const oid of wanted) {
    wanted.delete(oid);
    takeApart(oid);
    if (rawBytes >= MOST_RAW_BYTES) yield await rebuilt();
  }
  yield await rebuilt();
}

function holdsAny(pack: PackReader, oids: Set<Oid>): boolean {
  return [...oids].some((oid) => lists(pack, Buffer.from(oid, "hex")));
}

/** What damage hides stays wanted, and is looked for elsewhere. */
function* untilMalformed(pack: PackReader, wanted: Set<Oid>): Generator<PackedObject> {
  try {
    yield* pack.packedObjects(pack.index.entries(), wanted);
  } catch (error) {
    if (!isMalformed(error)) throw error;
  }
}
