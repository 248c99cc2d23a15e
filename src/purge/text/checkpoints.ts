/** Takes the text out of saved files and their names. */

import type { Json } from "../../sessions/events.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import { readAs, type Oid } from "../../store/objects/object.ts";
import { findPath } from "../../store/objects/tree.ts";
import type { Facts } from "../../workspace/checkpoints.ts";
import { changesBetween, escapeName, isFile, parseName } from "../../workspace/entries.ts";
import type { Changes, Step } from "../history.ts";
import { treeEditor } from "../trees.ts";
import type { Scrubbing } from "./events.ts";
import { scrubRecord } from "./values.ts";

/** Gives the function that scrubs a tree of a workspace's files. */
export function filesScrubber({ writer, needle, check }: Scrubbing): (tree: Oid) => Oid {
  const scrubFile = (blob: Oid) => {
    const bytes = readAs(writer, blob, "blob");
    const scrubbed = needle.scrubBytes(bytes);
    if (scrubbed === bytes) return blob;
    check(scrubbed, "a checkpoint's files");
    return writer.write("blob", scrubbed);
  };
  const scrubName = (stored: string) => {
    const { name, isPrivate } = parseName(stored);
    const scrubbed = needle.scrub(name);
    return scrubbed === name ? stored : escapeName(scrubbed, isPrivate);
  };
  return treeEditor(writer, scrubFile, scrubName);
}

/** The checkpoint notes which files are no longer as they were, so that a rewind asks first. */
export function checkpointScrubber(scrubbing: Scrubbing, scrubFiles: (tree: Oid) => Oid) {
  const { writer, needle, handles } = scrubbing;
  return ({ commit }: Step): Changes => {
    const tree = scrubFiles(commit.tree);
    const stored = parseStored(Buffer.concat(commit.attachment ?? [])) as Json;
    const scrubbed = scrubRecord(stored, (text) => needle.scrub(text), handles);
    if (tree === commit.tree && scrubbed === stored) return {};

    const facts = scrubbed as unknown as Facts;
    const purged = new Set(facts.purged);
    for (const side of ["before", "after"]) {
      const [from, to] = [commit.tree, tree].map((root) => findPath(writer, root, side));
      for (const { path, after } of changesBetween(writer, from, to))
        if (isFile(after)) purged.add(path);
    }
    const line = jsonLine({ ...facts, purged: purged.size > 0 ? [...purged].sort() : undefined });
    return { tree, attachment: [Buffer.from(line)] };
  };
}
