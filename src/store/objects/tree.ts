import { compareText } from "../../base/text.ts";
import {
  damaged,
  OID_BYTES,
  oidAt,
  readAs,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "./object.ts";

export interface TreeEntry {
  readonly mode: string;
  readonly name: string;
  readonly oid: Oid;
}

/** Blobs to put at slash-separated paths. `null` removes a path. */
export type FileChanges = Iterable<readonly [path: string, blob: Oid | null]>;

export const FOLDER = "40000";
export const FILE = "100644";

/** Names that every git accepts on every file system. Anything else is escaped by its writer. */
export const SAFE_NAME = /^[\w-][\w.-]*$/;

export function parseTree(data: Buffer): TreeEntry[] {
  const text = data.toString("latin1");
  const entries: TreeEntry[] = [];
  for (let start = 0; start < text.length;) {
    const space = text.indexOf(" ", start);
    const end = text.indexOf("\0", space);
    if (space < 0 || end < 0 || end + OID_BYTES >= text.length)
      throw damaged("a tree ends in the middle of an entry");
    const [mode, name] = [text.slice(start, space), text.slice(space + 1, end)];
    entries.push({ mode, name, oid: oidAt(data, end + 1) });
    start = end + 1 + OID_BYTES;
  }
  return entries;
}

/** An absent tree reads as an empty one. */
export function readTree(reader: ObjectReader, tree: Oid | undefined): TreeEntry[] {
  return tree ? parseTree(readAs(reader, tree, "tree")) : [];
}

export function findPath(reader: ObjectReader, tree: Oid | undefined, path: string) {
  let found: TreeEntry | undefined;
  for (const name of path.split("/")) {
    found = readTree(reader, tree).find((entry) => entry.name === name);
    tree = asFolder(found);
  }
  return found?.oid;
}

export function readPath(reader: ObjectReader, tree: Oid | undefined, path: string) {
  const blob = findPath(reader, tree, path);
  return blob ? readAs(reader, blob, "blob") : undefined;
}

/** Every file below `tree`, in path order or `backwards`. */
export function* walkFiles(
  reader: ObjectReader,
  tree: Oid | undefined,
  { prefix = "", backwards = false } = {},
): Generator<[path: string, blob: Oid]> {
  const entries = readTree(reader, tree);
  for (const { mode, name, oid } of backwards ? entries.reverse() : entries) {
    if (mode === FOLDER) yield* walkFiles(reader, oid, { prefix: `${prefix}${name}/`, backwards });
    else yield [prefix + name, oid];
  }
}

/** The paths of the files that differ, found without opening the folders that are equal. */
export function* changedPaths(
  reader: ObjectReader,
  before: Oid | undefined,
  after: Oid | undefined,
  prefix = "",
): Generator<string> {
  const [old, now] = [entriesByName(reader, before), entriesByName(reader, after)];
  for (const name of new Set([...old.keys(), ...now.keys()])) {
    const sides = [old.get(name), now.get(name)];
    if (sides[0]?.oid === sides[1]?.oid) continue;
    if (sides.some((side) => side && side.mode !== FOLDER)) yield prefix + name;
    const [from, to] = sides.map(asFolder);
    yield* changedPaths(reader, from, to, `${prefix}${name}/`);
  }
}

/**
 * Writes the tree that is `base` with `changes` made. A file replaces a folder of its name, and
 * the other way round. Folders left empty disappear.
 */
export function editTree(writer: ObjectWriter, base: Oid | undefined, changes: FileChanges): Oid {
  return writeTree(writer, editEntries(writer, base, changes));
}

function editEntries(writer: ObjectWriter, base: Oid | undefined, changes: FileChanges) {
  const entries = entriesByName(writer, base);
  const nested = new Map<string, [string, Oid | null][]>();
  for (const [path, blob] of changes) {
    const slash = path.indexOf("/");
    const name = slash < 0 ? path : path.slice(0, slash);
    if (!SAFE_NAME.test(name)) throw new RangeError(`Unsafe name in the path ${path}`);
    if (slash >= 0) {
      if (blob && !asFolder(entries.get(name))) entries.delete(name);
      const below = nested.get(name) ?? [];
      below.push([path.slice(slash + 1), blob]);
      nested.set(name, below);
    } else {
      nested.delete(name);
      if (blob) entries.set(name, { mode: FILE, name, oid: blob });
      else entries.delete(name);
    }
  }
  for (const [name, below] of nested) {
    const folder = asFolder(entries.get(name));
    const children = editEntries(writer, folder, below);
    if (children.length > 0) {
      entries.set(name, { mode: FOLDER, name, oid: writeTree(writer, children) });
    } else if (folder) entries.delete(name);
  }
  return [...entries.values()];
}

function asFolder(entry: TreeEntry | undefined): Oid | undefined {
  return entry?.mode === FOLDER ? entry.oid : undefined;
}

function entriesByName(reader: ObjectReader, tree: Oid | undefined): Map<string, TreeEntry> {
  return new Map(readTree(reader, tree).map((entry) => [entry.name, entry]));
}

export function writeTree(writer: ObjectWriter, entries: TreeEntry[]): Oid {
  return writer.write("tree", encodeTree(entries));
}

/** Sorts `entries`, whose names must be safe for git. */
export function encodeTree(entries: TreeEntry[]): Buffer {
  const sortKey = ({ mode, name }: TreeEntry) => (mode === FOLDER ? `${name}/` : name);
  entries.sort((a, b) => compareText(sortKey(a), sortKey(b)));

  let size = 0;
  for (const { mode, name } of entries) size += mode.length + name.length + 2 + OID_BYTES;
  const data = Buffer.allocUnsafe(size);
  let position = 0;
  for (const { mode, name, oid } of entries) {
    position += data.write(`${mode} ${name}\0`, position, "latin1");
    position += data.write(oid, position, "hex");
  }
  return data;
}
