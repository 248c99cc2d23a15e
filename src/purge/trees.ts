import { parseStored, writeJson } from "../store/objects/json.ts";
import type { Json } from "../sessions/events.ts";
import { readAs, type ObjectWriter, type Oid } from "../store/objects/object.ts";
import { readTree, writeTree, type TreeEntry } from "../store/objects/tree.ts";

/** What a file becomes, from its blob and its name alone. `null` removes it. */
export type FileEdit = (blob: Oid, name: string) => Oid | null;

const FOLDER = "40000";

/**
 * Gives the function that edits every file below a tree. It remembers each tree and file, so a
 * commit costs only what it changed. A folder that the edit empties goes.
 */
export function treeEditor(
  writer: ObjectWriter,
  editFile: FileEdit,
  rename: (name: string) => string = (name) => name,
): (tree: Oid) => Oid {
  const done = new Map<string, Oid | null>();
  const edit = ({ mode, name, oid }: TreeEntry): Oid | null => {
    const key = mode === FOLDER ? oid : oid + name;
    let result = done.get(key);
    if (result === undefined)
      done.set(key, (result = mode === FOLDER ? editFolder(oid) : editFile(oid, name)));
    return result;
  };
  const editFolder = (tree: Oid): Oid | null => {
    const entries = readTree(writer, tree);
    const taken = new Set(entries.map(({ name }) => name));
    const edited = entries.flatMap((entry) => {
      const oid = edit(entry);
      let name = rename(entry.name);
      if (name === entry.name) return oid === entry.oid ? entry : oid ? { ...entry, oid } : [];
      while (taken.has(name)) name = `_${name}`;
      taken.add(name);
      return oid ? { ...entry, name, oid } : [];
    });
    if (entries.every((entry, at) => entry === edited[at])) return tree;
    return edited.length > 0 ? writeTree(writer, edited) : null;
  };
  return (oid) => edit({ mode: FOLDER, name: "", oid }) ?? writeTree(writer, []);
}

/** `change` gives back the value itself to keep the blob. */
export function editJson(writer: ObjectWriter, blob: Oid, change: (value: Json) => Json): Oid {
  const value = parseStored(readAs(writer, blob, "blob")) as Json;
  const changed = change(value);
  return changed === value ? blob : writeJson(writer, changed);
}

/** A verdict names the revision that merged its candidate. */
export function withRevision<T>(value: T, became: (oid: Oid) => Oid): T {
  const named = (value as { revision?: unknown } | null)?.revision;
  const revision = typeof named === "string" ? became(named) : named;
  return revision === named ? value : { ...value, revision };
}
