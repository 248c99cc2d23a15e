import { oneLine } from "../../base/text.ts";
import {
  damaged,
  isOid,
  readAs,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "./object.ts";

export interface Commit {
  readonly tree: Oid;
  readonly parents: readonly Oid[];
  /** Milliseconds since the epoch, kept to the second. For display only. */
  readonly time: number;
  readonly subject: string;
  /** Facts for programs, one `Key: value` line each. */
  readonly trailers: Readonly<Record<string, string>>;
  /** Text that follows the trailers, after a blank line. It needs at least one trailer. */
  readonly attachment?: readonly Buffer[];
}

const SUBJECT_LIMIT = 72;
export const TRAILER_LIMIT = 256;
const LATEST_TIME = Date.UTC(9999, 11, 31);
const BLANK_LINE = "\n\n";

/** The subject and trailer values may be anyone's text: each is cut down to one clean line. */
export function writeCommit(writer: ObjectWriter, commit: Commit): Oid {
  const seconds = Math.max(0, Math.floor(commit.time / 1000));
  const identity = `reverie <reverie@localhost> ${seconds} +0000`;
  const subject = oneLine(commit.subject, SUBJECT_LIMIT) || "(no subject)";
  let text = `tree ${commit.tree}\n`;
  for (const parent of commit.parents) text += `parent ${parent}\n`;
  text += `author ${identity}\ncommitter ${identity}\n\n${subject}\n`;

  let before = "\n";
  for (const [key, value] of Object.entries(commit.trailers)) {
    text += `${before}${key}: ${oneLine(value, TRAILER_LIMIT)}\n`;
    before = "";
  }
  const { attachment = [] } = commit;
  if (attachment.length === 0) return writer.write("commit", Buffer.from(text));
  return writer.write("commit", [Buffer.from(`${text}\n`), ...attachment]);
}

export function readCommit(reader: ObjectReader, oid: Oid): Commit {
  return parseCommit(readAs(reader, oid, "commit"));
}

export function parseCommit(data: Buffer): Commit {
  // Blank lines end the headers, the subject and the trailers. Any attachment follows the third.
  let attachedAt = 0;
  for (let blank = 0; blank < 3 && attachedAt >= 0; blank++)
    attachedAt = data.indexOf(BLANK_LINE, attachedAt + 1);
  const lines = data.toString("utf8", 0, attachedAt < 0 ? data.length : attachedAt).split("\n");
  const blank = lines.indexOf("");
  let tree: Oid | undefined;
  let time = 0;
  const parents: Oid[] = [];
  for (const header of lines.slice(0, blank)) {
    if (header.startsWith("tree ")) tree = header.slice(5);
    else if (header.startsWith("parent ")) parents.push(header.slice(7));
    else if (header.startsWith("committer ")) time = Number(header.split(" ").at(-2)) * 1000;
  }
  if (!tree || !isOid(tree)) throw damaged("a commit names no tree");
  if (!parents.every(isOid)) throw damaged("a commit's parent is no id");
  // Git allows times that no Date can hold.
  if (!(time >= 0 && time <= LATEST_TIME)) time = 0;

  const trailers: Record<string, string> = {};
  for (const line of lines.slice(blank + 2)) {
    const colon = line.indexOf(": ");
    if (colon > 0) trailers[line.slice(0, colon)] = line.slice(colon + 2);
  }
  const attachment = attachedAt < 0 ? [] : [data.subarray(attachedAt + BLANK_LINE.length)];
  return { tree, parents, time, subject: lines[blank + 1] ?? "", trailers, attachment };
}

/** `head` and its first parents, newest first, each read only when it is asked for. */
export function* firstParents(
  reader: ObjectReader,
  head: Oid | undefined,
): Generator<[oid: Oid, commit: Commit]> {
  for (let oid = head; oid;) {
    const commit = readCommit(reader, oid);
    yield [oid, commit];
    oid = commit.parents[0];
  }
}

/** The newest commit that the first parents of both lead to. It costs what they do not share. */
export function sharedFirstParent(reader: ObjectReader, a: Oid, b: Oid): Oid | undefined {
  const seen = new Set<Oid>();
  // A queue visits what is added while it is walked, so the two chains take turns.
  const queue = [a, b];
  for (const oid of queue) {
    if (seen.has(oid)) return oid;
    seen.add(oid);
    queue.push(...readCommit(reader, oid).parents.slice(0, 1));
  }
  return undefined;
}
