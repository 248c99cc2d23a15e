/** What is at a path, and how a git tree holds that. */

import type { ObjectReader, ObjectWriter, Oid } from "../store/objects/object.ts";
import { readTree, writeTree, type TreeEntry } from "../store/objects/tree.ts";
import type { RawPath } from "./paths.ts";

/** A link's blob is its target. `isPrivate` is a file that only its owner may read. */
export type Entry =
  { kind: "folder" } | { kind: "file" | "executable" | "link"; blob: Oid; isPrivate?: true };

/** `null` is the absence of anything at the path. */
export interface PathChange {
  path: RawPath;
  before: Entry | null;
  after: Entry | null;
}

export const FOLDER: Entry = { kind: "folder" };

const MODES = { folder: "40000", file: "100644", executable: "100755", link: "120000" } as const;
const PRIVATE_MARK = "%private";

export function fileEntry(blob: Oid, mode: number): Entry {
  const kind = mode & 0o100 ? "executable" : "file";
  return mode & 0o044 ? { kind, blob } : { kind, blob, isPrivate: true };
}

/** Equal for equal entries. */
export function keyOf(entry: Entry | null): string {
  if (!entry || entry.kind === "folder") return entry?.kind ?? "none";
  return `${entry.kind} ${entry.blob} ${entry.isPrivate ? "private" : ""}`;
}

export function isFolder(entry: Entry | null | undefined): boolean {
  return entry?.kind === "folder";
}

/** Whether it has content to lose, as a link has too. */
export function isFile(entry: Entry | null | undefined): boolean {
  return !!entry && entry.kind !== "folder";
}

/** Folders hold nothing of their own, so changes to them alone are not counted or shown. */
export function involvesFile({ before, after }: PathChange): boolean {
  return isFile(before) || isFile(after);
}

/** Git refuses or acts on some names, so any odd byte is escaped. */
export function escapeName(name: RawPath, isPrivate = false): string {
  const escape = (byte: string) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return name.replace(/^\.|[^\w.-]/g, escape) + (isPrivate ? PRIVATE_MARK : "");
}

export function parseName(stored: string): { name: RawPath; isPrivate: boolean } {
  const isPrivate = stored.endsWith(PRIVATE_MARK);
  const escaped = isPrivate ? stored.slice(0, -PRIVATE_MARK.length) : stored;
  const name = escaped.replace(/%(..)/g, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return { name, isPrivate };
}

/** `tree` is for a folder. */
export function treeEntry(name: RawPath, entry: Entry, tree?: Oid): TreeEntry {
  if (entry.kind === "folder")
    return { mode: MODES.folder, name: escapeName(name), oid: tree ?? "" };
  return { mode: MODES[entry.kind], name: escapeName(name, entry.isPrivate), oid: entry.blob };
}

/** What a folder's tree holds, by name. */
export function childrenOf(reader: ObjectReader, tree: Oid | undefined) {
  const children = new Map<RawPath, { entry: Entry; tree?: Oid }>();
  for (const { mode, name: stored, oid } of readTree(reader, tree)) {
    const { name, isPrivate } = parseName(stored);
    const kind = mode === MODES.link ? "link" : mode === MODES.executable ? "executable" : "file";
    children.set(
      name,
      mode === MODES.folder
        ? { entry: FOLDER, tree: oid }
        : { entry: { kind, blob: oid, ...(isPrivate && { isPrivate }) } },
    );
  }
  return children;
}

/** Every path that differs, folders too, each before what is in it. Equal folders are not opened. */
export function* changesBetween(
  reader: ObjectReader,
  from: Oid | undefined,
  to: Oid | undefined,
  prefix = "",
): Generator<PathChange> {
  if (from === to) return;
  const [old, now] = [childrenOf(reader, from), childrenOf(reader, to)];
  for (const name of [...new Set([...old.keys(), ...now.keys()])].sort()) {
    const [before, after] = [old.get(name), now.get(name)];
    const change = {
      path: prefix + name,
      before: before?.entry ?? null,
      after: after?.entry ?? null,
    };
    if (keyOf(change.before) !== keyOf(change.after)) yield change;
    yield* changesBetween(reader, before?.tree, after?.tree, `${change.path}/`);
  }
}

/** The smallest tree that holds one side of `changes`. A folder that is on both sides stays. */
export function sideOf(
  writer: ObjectWriter,
  changes: readonly PathChange[],
  side: "before" | "after",
): Oid {
  interface Node {
    entry: Entry | null;
    below: Map<RawPath, Node>;
  }
  const root: Node = { entry: FOLDER, below: new Map() };
  for (const change of changes) {
    let node = root;
    for (const name of change.path.split("/")) {
      const child = node.below.get(name) ?? { entry: FOLDER, below: new Map() };
      node.below.set(name, child);
      node = child;
    }
    node.entry = change[side];
  }
  const write = ({ below }: Node): Oid =>
    writeTree(
      writer,
      [...below].flatMap(([name, node]) =>
        node.entry
          ? [treeEntry(name, node.entry, isFolder(node.entry) ? write(node) : undefined)]
          : [],
      ),
    );
  return write(root);
}
