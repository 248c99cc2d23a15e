/** Edits the events of sessions, and keeps each tree's `blobs/` to just what its lines name. */

import type { JsonObject } from "../sessions/events.ts";
import { blobFiles } from "../sessions/log/entries.ts";
import { readCommit } from "../store/objects/commit.ts";
import { jsonLine, parseStored } from "../store/objects/json.ts";
import { readAs, type ObjectWriter, type Oid } from "../store/objects/object.ts";
import { editTree, findPath, readTree, walkFiles, writeTree } from "../store/objects/tree.ts";
import type { Changes, Step } from "./history.ts";
import { treeEditor } from "./trees.ts";

/** An event as its line has it, with any payloads still in their blobs. */
export type StoredEvent = JsonObject & { seq: number; content?: StoredBlock[] };
export type StoredBlock = JsonObject & { type: string; blobs?: Oid[] };

export interface EventEdit {
  /** False if these lines surely stay as they are. */
  concerns(lines: Buffer): boolean;
  /** It gives back the event itself to keep its line. */
  change(event: StoredEvent): StoredEvent;
  /** Hears what the lines that were of concern became. */
  inspect?(lines: Buffer): void;
}

export const NAMES_BLOBS = Buffer.from('"blobs":[');

export class Logs {
  readonly #writer: ObjectWriter;
  readonly #editors = new Map<EventEdit, (tree: Oid) => Oid>();
  /** The blobs that each new chunk, or each pending chain up to a commit, names. */
  readonly #named = new Map<Oid, readonly Oid[]>();
  /** The next is nearly always this with a few more. */
  #last: { tree: Oid | undefined; blobs: Set<Oid> } = { tree: undefined, blobs: new Set() };

  constructor(writer: ObjectWriter) {
    this.#writer = writer;
  }

  /** For a commit of a session's branch or of its pending chain. */
  edit({ oid, commit }: Step, edit: EventEdit, editState: (blob: Oid) => Oid): Changes {
    if (commit.trailers.Pending === undefined)
      return { tree: this.#editTree(commit.tree, edit, editState) };
    const attachment = (commit.attachment ?? []).map((lines) => editLines(lines, edit));
    const earlier = this.#named.get(commit.parents[0] ?? "");
    const own = attachment.flatMap(blobsNamedIn);
    // A chain whose start was not looked at keeps the blobs that it had there.
    const named = [...(earlier ?? this.#pendingBlobs(commit.parents[0])), ...own];
    this.#named.set(oid, named);
    return { attachment, tree: this.#treeOf(named) };
  }

  #pendingBlobs(commit: Oid | undefined): Oid[] {
    if (!commit) return [];
    const { tree, trailers } = readCommit(this.#writer, commit);
    if (trailers.Pending === undefined) return [];
    return Array.from(walkFiles(this.#writer, tree), ([, blob]) => blob);
  }

  #editTree(tree: Oid, edit: EventEdit, editState: (blob: Oid) => Oid): Oid {
    const entries = readTree(this.#writer, tree);
    const oldLog = entries.find(({ name }) => name === "log")?.oid;
    const log = oldLog && this.#editorFor(edit)(oldLog);
    const edited = entries.flatMap((entry) => {
      let oid: Oid | undefined = entry.oid;
      if (entry.name === "log") oid = log;
      else if (entry.name === "session.json") oid = editState(oid);
      else if (entry.name === "blobs" && log !== oldLog) oid = this.#blobsOf(log);
      return oid === entry.oid ? entry : oid ? { ...entry, oid } : [];
    });
    const isSame = entries.every((entry, at) => entry === edited[at]);
    return isSame ? tree : writeTree(this.#writer, edited);
  }

  #editorFor(edit: EventEdit): (tree: Oid) => Oid {
    const editChunk = (chunk: Oid) => {
      const lines = readAs(this.#writer, chunk, "blob");
      const edited = editLines(lines, edit);
      if (edited === lines) return chunk;
      const written = this.#writer.write("blob", edited);
      this.#named.set(written, blobsNamedIn(edited));
      return written;
    };
    const editor = this.#editors.get(edit) ?? treeEditor(this.#writer, editChunk);
    this.#editors.set(edit, editor);
    return editor;
  }

  #blobsOf(log: Oid | undefined): Oid | undefined {
    const named = [...walkFiles(this.#writer, log)].flatMap(([, chunk]) => {
      const blobs = this.#named.get(chunk) ?? blobsNamedIn(readAs(this.#writer, chunk, "blob"));
      this.#named.set(chunk, blobs);
      return blobs;
    });
    return findPath(this.#writer, this.#treeOf(named), "blobs");
  }

  /** The tree that holds `named` under `blobs/`, and nothing else. */
  #treeOf(named: readonly Oid[]): Oid {
    const [last, blobs] = [this.#last, new Set(named)];
    const gone = blobFiles([{ blobs: [...last.blobs].filter((oid) => !blobs.has(oid)) }]);
    const added = blobFiles([{ blobs: [...blobs].filter((oid) => !last.blobs.has(oid)) }]);
    const removed = gone.map(([path]) => [path, null] as const);
    const tree = editTree(this.#writer, last.tree, [...removed, ...added]);
    this.#last = { tree, blobs };
    return tree;
  }
}

function* linesOf(lines: Buffer): Generator<Buffer> {
  for (let start = 0; start < lines.length;) {
    const end = lines.indexOf(0x0a, start) + 1 || lines.length;
    yield lines.subarray(start, end);
    start = end;
  }
}

/** Gives back `lines` itself if none changes. */
function editLines(lines: Buffer, edit: EventEdit): Buffer {
  if (!edit.concerns(lines)) return lines;
  const old = [...linesOf(lines)];
  const edited = old.map((line) => {
    if (!edit.concerns(line)) return line;
    const event = parseStored(line) as StoredEvent;
    const changed = edit.change(event);
    return changed === event ? line : Buffer.from(jsonLine(changed));
  });
  const result = edited.every((line, at) => line === old[at]) ? lines : Buffer.concat(edited);
  edit.inspect?.(result);
  return result;
}

function blobsNamedIn(lines: Buffer): Oid[] {
  if (!lines.includes(NAMES_BLOBS)) return [];
  return [...linesOf(lines)]
    .filter((line) => line.includes(NAMES_BLOBS))
    .flatMap((line) => (parseStored(line) as StoredEvent).content ?? [])
    .flatMap(({ blobs = [] }) => blobs);
}
