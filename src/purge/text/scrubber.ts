/** What a purge of text makes of each commit, and of each ref that names something else. */

import { decodeNote, encodeNote, type Note } from "../../memory/note.ts";
import { unlessMalformed } from "../../memory/soundness.ts";
import type { Json } from "../../sessions/events.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import { readAs, type ObjectWriter, type Oid } from "../../store/objects/object.ts";
import type { Eraser } from "../eraser.ts";
import type { Changes, Step } from "../history.ts";
import { Logs } from "../logs.ts";
import { blankHandles, PURGED, withHandles } from "../marker.ts";
import { statesOf, type Tips } from "../refs.ts";
import { treeEditor, withRevision } from "../trees.ts";
import { checkpointScrubber, filesScrubber } from "./checkpoints.ts";
import { eventScrubber } from "./events.ts";
import type { Needle } from "./needle.ts";
import { threadScrubber } from "./threads.ts";
import { scrubFree, scrubRecord } from "./values.ts";

export interface Scrubber extends Eraser {
  /** The kinds of place where the text is part of the format or of an id, and so has stayed. */
  readonly leftovers: ReadonlySet<string>;
}

export function scrubberOf(writer: ObjectWriter, tips: Tips, needle: Needle): Scrubber {
  const leftovers = new Set<string>();
  const check = (bytes: Buffer, what: string) => {
    if (needle.remainsIn(bytes)) leftovers.add(what);
  };
  const telling = [...statesOf(writer, tips).values()].filter(({ handle, label }) =>
    needle.showsIn(handle, label),
  );
  const renamed = new Set(telling.map(({ id }) => id));
  const handles = new Map(telling.flatMap(({ handle }) => blankHandles(handle)));
  const scrubbing = { writer, needle, handles, check };
  const scrub = (text: string) => needle.scrubDerived(text);
  let revision = (oid: Oid) => oid;

  const scrubFile = (blob: Oid, name: string): Oid => {
    const bytes = readAs(writer, blob, "blob");
    const isNote = name.endsWith(".md");
    const value = unlessMalformed(() => (isNote ? decodeNote(bytes) : parseStored(bytes)) as Json);
    // A sync leaves what arrived malformed in history. It has no form to keep.
    if (value === undefined)
      return needle.remainsIn(bytes) ? writer.write("blob", Buffer.from(PURGED)) : blob;
    // Another session may now have the handle that one of these had before a sync.
    const { id = "", handle } = (value ?? {}) as { id?: string; handle?: string };
    const known = handle && !renamed.has(id) ? new Map<string, string>() : handles;
    const changed = withRevision(scrubRecord(value, scrub, known), revision);
    const encode = () =>
      isNote ? encodeNote(changed as unknown as Note) : Buffer.from(jsonLine(changed));
    const result = changed === value ? bytes : encode();
    check(result, isNote ? "a note's fields" : "the store's records");
    return result === bytes ? blob : writer.write("blob", result);
  };
  const checkName = (name: string) => {
    check(Buffer.from(name), "the names of the store's files");
    return name;
  };
  const scrubTree = treeEditor(writer, scrubFile, checkName);
  checkName("session.json log 00.jsonl blobs turns before after");
  const scrubFiles = filesScrubber(scrubbing);
  const [logs, events] = [new Logs(writer), eventScrubber(scrubbing)];
  const scrubThread = threadScrubber(scrubbing);
  const scrubCheckpoint = checkpointScrubber(scrubbing, scrubFiles);

  /** A dream's refusals, one to a line. */
  const scrubLines = (lines: Buffer): Buffer => {
    const values = lines.toString().split("\n").filter(Boolean).map(parseStored) as Json[];
    const changed = values.map((value) => scrubFree(value, scrub));
    const isSame = changed.every((value, at) => value === values[at]);
    return isSame ? lines : Buffer.from(changed.map(jsonLine).join(""));
  };

  const changesTo = (step: Step): Changes | null => {
    const { kind, commit, parents } = step;
    if (kind === "session") return logs.edit(step, events, (blob) => scrubFile(blob, ""));
    if (kind === "thread") return scrubThread(step);
    if (kind === "checkpoints") return scrubCheckpoint(step);
    if (kind === "meta") {
      scrubTree(commit.tree);
      return {};
    }
    if (kind !== "scans")
      return { tree: scrubTree(commit.tree), attachment: commit.attachment?.map(scrubLines) };
    // Scans only save time, and one with other contents would vouch for files that it never saw.
    const isClean =
      !parents.includes(null) &&
      !needle.isIn(Buffer.from(commit.trailers.Root ?? "")) &&
      scrubFiles(commit.tree) === commit.tree;
    return isClean ? {} : null;
  };

  return {
    leftovers,
    reaches: () => true,
    drops: () => false,
    blob: (blob) => scrubFile(blob, ""),
    tree: scrubTree,
    commit(step) {
      ({ revision } = step);
      const changes = changesTo(step);
      if (!changes) return null;
      const { ref, kind, commit } = step;
      const isFixed = kind === "meta" || commit.trailers.Pending !== undefined;
      const subject = isFixed ? commit.subject : scrub(withHandles(commit.subject, handles));
      const trailers = Object.entries(commit.trailers).map((pair) => pair.join(": "));
      const header = `tree parent author committer reverie <reverie@localhost> ${commit.time / 1000} +0000`;
      check(Buffer.from([ref, header, subject, ...trailers].join("\n")), "commits and their refs");
      for (const lines of changes.attachment ?? commit.attachment ?? [])
        check(lines, kind === "thread" ? "a framework's thread" : "the store's records");
      return { ...changes, subject };
    },
  };
}
