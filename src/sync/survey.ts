/** What a remote's list of refs says about it, before anything is fetched. */

import { ReverieError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { META_REF } from "../store/format.ts";
import { isOid, type Oid } from "../store/objects/object.ts";
import { branchName } from "./merge/report.ts";
import type { Remote } from "./remotes.ts";

/**
 * Marks a remote whose first push was limited to projects, so that no machine sends it a whole
 * store. It names the first commit of the meta branch, and exists only on the remote.
 */
export const SHARED_REF = "refs/heads/shared";
const STORE_BRANCH =
  /^refs\/heads\/(?:meta|shared|(?:sessions|threads|state|memory|parts|dreams|boards|published)(?:\/[\w-]{1,200}){1,3})$/;

/** The remote's branches. Throws unless it is empty or a store, and one that `remote` may use. */
export function branchesOf(remote: Remote, refs: ReadonlyMap<string, Oid>): Map<string, Oid> {
  const branches = new Map<string, Oid>();
  for (const [name, oid] of refs) {
    if (!name.startsWith("refs/")) continue;
    // Hosts keep refs of their own beside a store, and a mirror has one machine's local refs.
    if (!name.startsWith("refs/heads/") && refs.has(META_REF)) continue;
    if (!refs.has(META_REF) || !STORE_BRANCH.test(name) || !isOid(oid)) {
      const what = `it has ${quote(branchName(name))}${refs.has(META_REF) ? "" : " and no meta branch"}`;
      throw new ReverieError("UNSAFE", `${remote.address} is not a reverie store: ${what}.`, {
        hint: "Nothing was sent. Give your history an empty, private repository of its own. If a later version of reverie wrote this one, upgrade.",
      });
    }
    branches.set(name, oid);
  }
  if (branches.has(SHARED_REF) && !remote.projects) {
    throw new ReverieError("UNSAFE", `${remote.address} was set up to share projects.`, {
      hint: "A whole store, with your own memory, never goes there. Name a project, as in `--project .`.",
    });
  }
  return branches;
}
