/** Has isomorphic-git read a pack from its bytes, with none of reverie's parsing between. */

import { basename, dirname } from "node:path";
import git from "isomorphic-git";
import { messageOf } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { readAll, withFile } from "../disk/files.ts";
import { emptyRepository } from "../isomorphic-git.ts";
import { hashObject, type ObjectType, type Oid } from "../objects/object.ts";

/** It holds a pack in memory. Only stock git makes a larger one. */
export const LARGEST_SECOND_READ = 1 << 30;
/** It also keeps what it inflates, so its cache is dropped after this much. */
const CACHE_BYTES = 256 << 20;

/** What it finds wrong with `oids` in the pack at `path`, if anything. */
export async function secondOpinion(
  disk: Disk,
  path: string,
  oids: readonly Oid[],
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  if (oids.length === 0) return undefined;
  // Read here, since isomorphic-git takes a file that it cannot read for one that is not there.
  const files = new Map(
    [`${path}.idx`, `${path}.pack`].map((file) => [file, withFile(disk, file, "read", readAll)]),
  );
  const gitdir = dirname(dirname(dirname(path)));
  const empty = emptyRepository(gitdir);
  // It is shown no other pack and no loose object, either of which could answer instead.
  const promises = {
    ...empty,
    readdir: (asked: string) =>
      Promise.resolve(basename(asked) === "pack" ? [`${basename(path)}.idx`] : []),
    readFile: async (file: string) => files.get(file) ?? (await empty.readFile(file)),
  };
  const repository = { fs: { promises }, gitdir };
  let [cache, bytes] = [{}, 0];
  for (const oid of oids) {
    signal?.throwIfAborted();
    try {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- Only it gives any type unparsed.
      const read = await git.readObject({ ...repository, cache, oid, format: "content" });
      const data = Buffer.from(read.object as Uint8Array);
      if (hashObject({ type: read.type as ObjectType, data }) !== oid)
        return `isomorphic-git reads other content for ${oid}`;
      if ((bytes += data.length) > CACHE_BYTES) [cache, bytes] = [{}, 0];
    } catch (error) {
      return `isomorphic-git cannot read ${oid}: ${messageOf(error)}`;
    }
  }
  return undefined;
}
