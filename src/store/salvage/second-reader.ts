/** Has isomorphic-git read a pack from its real files, with none of reverie's code between. */

// eslint-disable-next-line no-restricted-imports -- Sharing nothing with our reader is the point.
import { promises } from "node:fs";
import { basename, dirname } from "node:path";
import git from "isomorphic-git";
import { hasCode, messageOf } from "../../base/errors.ts";
import { hashObject, type ObjectType, type Oid } from "../objects/object.ts";

/** It holds a pack in memory. Only stock git makes a larger one. */
export const LARGEST_SECOND_READ = 1 << 30;
/** It also keeps what it inflates, so its cache is dropped after this much. */
const CACHE_BYTES = 256 << 20;

/** What it finds wrong with `oids` in the pack at `path`, if anything. */
export async function secondOpinion(
  path: string,
  oids: readonly Oid[],
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const folder = dirname(path);
  // It is shown no other pack and no loose object, either of which could answer instead.
  const readdir = (asked: string) =>
    Promise.resolve(basename(asked) === "pack" ? [`${basename(path)}.idx`] : []);
  const repository = {
    fs: { promises: { ...promises, readdir } },
    gitdir: dirname(dirname(folder)),
  };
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
      if (hasCode(error, "EIO", "EACCES", "EMFILE")) throw error;
      return `isomorphic-git cannot read ${oid}: ${messageOf(error)}`;
    }
  }
  return undefined;
}
