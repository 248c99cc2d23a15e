import { oneLine } from "../../base/text.ts";
import { damaged, readAs, type ObjectReader, type ObjectWriter, type Oid } from "./object.ts";

export interface Commit {
  readonly tree: Oid;
  readonly parents: readonly Oid[];
  /** Milliseconds since the epoch, kept to the second. For display only. */
  readonly time: number;
  readonly subject: string;
  /** Facts for programs, one `Key: value` line each. */
  readonly trailers: Readonly<Record<string, string>>;
}

const SUBJECT_LIMIT = 72;
const TRAILER_LIMIT = 256;

/** The subject and trailer values may be anyone's text: each is cut down to one clean line. */
export function writeCommit(writer: ObjectWriter, commit: Commit): Oid {
  const seconds = Math.max(0, Math.floor(commit.time / 1000));
  const identity = `reverie <reverie@localhost> ${seconds} +0000`;
  let text = `tree ${commit.tree}\n`;
  for (const parent of commit.parents) text += `parent ${parent}\n`;
  text += `author ${identity}\ncommitter ${identity}\n\n${oneLine(commit.subject, SUBJECT_LIMIT)}\n`;
  const trailers = Object.entries(commit.trailers);
  if (trailers.length > 0) text += "\n";
  for (const [key, value] of trailers) text += `${key}: ${oneLine(value, TRAILER_LIMIT)}\n`;
  return writer.write("commit", Buffer.from(text));
}

export function readCommit(reader: ObjectReader, oid: Oid): Commit {
  return parseCommit(readAs(reader, oid, "commit"));
}

export function parseCommit(data: Buffer): Commit {
  const lines = data.toString().split("\n");
  const blank = lines.indexOf("");
  let tree: Oid | undefined;
  let time = 0;
  const parents: Oid[] = [];
  for (const header of lines.slice(0, blank)) {
    if (header.startsWith("tree ")) tree = header.slice(5);
    else if (header.startsWith("parent ")) parents.push(header.slice(7));
    else if (header.startsWith("committer ")) time = Number(header.split(" ").at(-2)) * 1000;
  }
  if (!tree) throw damaged("a commit names no tree");

  const trailers: Record<string, string> = {};
  for (const line of lines.slice(blank + 2)) {
    const colon = line.indexOf(": ");
    if (colon > 0) trailers[line.slice(0, colon)] = line.slice(colon + 2);
  }
  return { tree, parents, time, subject: lines[blank + 1] ?? "", trailers };
}

/** `head` and its first parents, newest first, each read only when it is asked for. */
export function* firstParents(
  reader: ObjectReader,
  head: Oid | undefined,
): Generator<Commit & { oid: Oid }> {
  for (let oid = head; oid;) {
    const commit = readCommit(reader, oid);
    yield { ...commit, oid };
    oid = commit.parents[0];
  }
}
