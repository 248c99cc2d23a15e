import { createHash } from "node:crypto";
import type { Disk } from "../disk/disk.ts";
import type { ObjectReader, Oid } from "../objects/object.ts";
import { objectsBetween } from "../objects/walk.ts";
import { copyObjects } from "./copy.ts";
import { encodeHeader, FIRST_ENTRY } from "./entry.ts";
import { ObjectFiles } from "./object-files.ts";
import { headerOf, packHeader } from "./pack-writer.ts";

export interface PackRequest {
  tips: Iterable<Oid>;
  /** Commits of this store that the receiver has. All of their ancestors are read. */
  without?: Iterable<Oid> | undefined;
  /** Deltas name their base by id, for a receiver that has not offered `ofs-delta`. */
  idDeltas?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((written: { objects: number; total: number; bytes: number }) => void) | undefined;
}

const CHUNK_BYTES = 1 << 20;

/** The bytes of one self-contained pack. Memory grows with its number of objects, not their size. */
export async function* packStream(
  disk: Disk,
  objectFolder: string,
  reader: ObjectReader,
  { tips, without = [], idDeltas, signal, onProgress }: PackRequest,
): AsyncGenerator<Buffer> {
  const wanted = await objectsBetween(reader, [...tips], [...without], signal);
  const total = wanted.size;
  const written = new Map<Oid, { offset: number }>();
  const checksum = createHash("sha1");
  const parts = [packHeader(total)];
  let [offset, sent] = [FIRST_ENTRY, 0];
  const chunk = () => {
    const bytes = Buffer.concat(parts.splice(0));
    checksum.update(bytes);
    sent = offset;
    onProgress?.({ objects: written.size, total, bytes: sent });
    return bytes;
  };

  // Files of its own stay open, even if a repack removes them meanwhile.
  const files = new ObjectFiles(disk, objectFolder);
  try {
    files.rescan();
    const packs = files.packs.toSorted((a, b) => b.size - a.size);
    const isWritten = (base: Oid) => written.has(base);
    const bases = idDeltas ? new Map<Oid, never>() : written;
    for await (const run of copyObjects({ packs, reader, wanted, isWritten, signal })) {
      for (const object of run) {
        const header = encodeHeader(headerOf(object, offset, bases));
        written.set(object.oid, { offset });
        parts.push(header, object.deflated);
        offset += header.length + object.deflated.length;
      }
      if (offset - sent >= CHUNK_BYTES) yield chunk();
    }
    yield Buffer.concat([chunk(), checksum.digest()]);
  } finally {
    files.close();
  }
}
