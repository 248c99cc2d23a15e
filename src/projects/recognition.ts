// Which folder is the root, and which recorded checkout it is. Nothing here changes the registry.
import {
  birthmarkOf,
  isFolder,
  isShared,
  lineage,
  looksLikeHome,
  type Birthmark,
} from "./folders.ts";
import { idFrom, type Checkout, type Registry } from "./registry.ts";
import { gitDirOf, type Repository } from "./repository.ts";

/** A checkout as it is now, before its project is decided. */
export type Sighting = Omit<Checkout, "owner">;

export const UNSEEN = { inode: null, created: null, remote: null, linked: false, left: null };

/** `folder` and the folders above it that could be its root, nearest first. */
export function possibleRoots(folder: string, userHome: string | undefined): string[] {
  const all = lineage(folder);
  const end = all.findIndex((above, depth) => depth > 0 && (above === userHome || isShared(above)));
  return end < 0 ? all : all.slice(0, end);
}

/**
 * The nearest of `folders` that is a repository or a known checkout. One known only by its path
 * is the weaker sign, and never splits a repository.
 */
export function findRoot(registry: Registry, folders: string[]): string | undefined {
  const repository = folders.find((folder) => gitDirOf(folder));
  return folders.find((folder, depth) => {
    if (folder === repository || byInode(registry, birthmarkOf(folder)?.inode)) return true;
    return !repository && byPath(registry, folder) && !(depth > 0 && looksLikeHome(folder));
  });
}

/** Looks at the existing folder `root`. */
export function sight(registry: Registry, root: string, repository: Repository | undefined) {
  const known = recognize(registry, root, repository);
  const mark = birthmarkOf(root);
  const { remote = known?.remote ?? null, createdNs = 0n } = repository ?? { remote: null };
  const isOwn = wasMadeIn(mark, createdNs) || String(createdNs) === known?.created;
  const seen: Sighting = {
    ...(known ?? { ...UNSEEN, id: registry.freshId("checkouts", mark?.inode ?? root) }),
    root,
    remote,
    inode: mark?.inode ?? null,
    created: isOwn ? String(createdNs) : null,
  };
  return { known, seen };
}

/** The checkout that the existing folder `root` is, wherever it was seen last. */
export function recognize(registry: Registry, root: string, repository: Repository | undefined) {
  return (
    byInode(registry, birthmarkOf(root)?.inode) ??
    byCreation(registry, root, repository) ??
    byPath(registry, root)
  );
}

/** Whether a checkout is still where it was last seen. */
export function isInPlace({ root, inode }: Checkout): boolean {
  return isFolder(root) && (!inode || birthmarkOf(root)?.inode === inode);
}

function byInode(registry: Registry, inode: string | undefined): Checkout | undefined {
  if (!inode) return undefined;
  // The folder that an id was made from always has it, even after a copy was taken for it.
  const original = registry.get("checkouts", idFrom("checkouts", inode));
  if (original) return original;
  const successor = registry.checkoutBy("inodes", inode);
  return successor?.inode === inode ? successor : undefined;
}

/** A move to another file system is a copy that keeps file times, whose original is gone. */
function byCreation(registry: Registry, root: string, repository: Repository | undefined) {
  const { createdNs, remote } = repository ?? {};
  if (!createdNs || wasMadeIn(birthmarkOf(root), createdNs)) return undefined;
  const original = registry.checkoutBy("created", String(createdNs));
  return original && original.remote === remote && !isInPlace(original) ? original : undefined;
}

/** A repository older than its folder was copied there, and so may have twins. */
function wasMadeIn(folder: Birthmark | undefined, createdNs: bigint): boolean {
  return folder !== undefined && createdNs >= folder.bornNs;
}

/** A path decides only when there are no two inodes to compare. */
function byPath(registry: Registry, root: string): Checkout | undefined {
  const known = registry.checkoutBy("paths", root);
  return known?.root === root && !(known.inode && birthmarkOf(root)) ? known : undefined;
}
