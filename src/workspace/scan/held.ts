import type { ObjectReader } from "../../store/objects/object.ts";
import { childrenOf } from "../entries.ts";
import type { RawPath } from "../paths.ts";
import type { Snapshot } from "./snapshot.ts";

type Children = ReturnType<typeof childrenOf>;

/** Tells which paths `snapshot` holds, reading only the trees that it must. */
export function heldBy(reader: ObjectReader, snapshot: Snapshot | undefined) {
  if (!snapshot) return () => false;
  const skipped = new Set(snapshot.skipped.map(({ path }) => path));
  const folders = new Map<RawPath, Children>();

  const find = (path: RawPath): ReturnType<Children["get"]> => {
    const slash = path.lastIndexOf("/");
    const folder = path.slice(0, Math.max(0, slash));
    const children =
      folders.get(folder) ?? childrenOf(reader, folder ? find(folder)?.tree : snapshot.tree);
    folders.set(folder, children);
    return children.get(path.slice(slash + 1));
  };
  return (path: RawPath) => !skipped.has(path) && find(path) !== undefined;
}
