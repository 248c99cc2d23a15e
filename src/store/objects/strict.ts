/** Checks objects from elsewhere as `git fsck --strict` would, and as hosts do with a push. */

import { OID_BYTES, oidAt, type GitObject, type ObjectType, type Oid } from "./object.ts";

type OnLink = (oid: Oid, type: ObjectType) => void;

const PERSON = String.raw`[^<>\n]* <[^<>\n]*> (?:0|[1-9]\d{0,17}) [+-]\d{4}\n`;
const COMMIT_START = new RegExp(
  String.raw`^tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*)author ${PERSON}committer ${PERSON}`,
);
const PARENT_LINE = "parent \n".length + 2 * OID_BYTES;
/** A store has no submodules. */
const MODES = new Map<string, ObjectType>([
  ["40000", "tree"],
  ["100644", "blob"],
  ["100755", "blob"],
  ["120000", "blob"],
]);
const PLAIN_NAME = /^[\w-][\w.-]*$/;
/** Names that lead out of a folder, or that some file system takes for one of git's own. */
const HARMFUL_NAME =
  /^\.{0,2}$|\/|(?:^|\\)(?:\.git(?:modules|attributes)?|(?:git|gitmod|gi7eba|gitatt|gi7d29)~\d)[. ]*(?:$|[:\\])/i;
/** HFS+ leaves these out when it compares names. */
const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** Throws a `RangeError` for an object that has no place in a store, and reports its links. */
export function checkStrictly({ type, data }: GitObject, onLink: OnLink): void {
  if (type === "commit") checkCommit(data, onLink);
  else if (type === "tree") checkTree(data, onLink);
  else if (type === "tag") throw new RangeError("it is a tag");
}

function checkCommit(data: Buffer, onLink: OnLink): void {
  const blank = data.indexOf("\n\n");
  const [, tree, parents = ""] = COMMIT_START.exec(data.toString("latin1", 0, blank + 1)) ?? [];
  if (!tree || data.includes(0)) throw new RangeError("it is not a well-formed commit");
  // Each id is read afresh, since a slice would keep the whole header in memory.
  const idBefore = (end: number) => data.toString("latin1", end - 2 * OID_BYTES, end);
  const treeEnd = "tree ".length + tree.length;
  onLink(idBefore(treeEnd), "tree");
  for (let end = PARENT_LINE; end <= parents.length; end += PARENT_LINE)
    onLink(idBefore(treeEnd + end), "commit");
  // The store's own reader would follow these too.
  const rest = data.toString("latin1", treeEnd + parents.length, blank);
  if (/\n(?:tree|parent) /.test(rest)) throw new RangeError("its headers are out of order");
}

function checkTree(data: Buffer, onLink: OnLink): void {
  const text = data.toString("latin1");
  let lastKey = "";
  /** Files whose name a later folder could repeat: `a`, `a.b` and `a/` are in order. */
  const files: string[] = [];
  for (let start = 0; start < text.length;) {
    const space = text.indexOf(" ", start);
    const end = text.indexOf("\0", space);
    const type = MODES.get(text.slice(start, space));
    if (!type || end < 0 || end + OID_BYTES >= text.length)
      throw new RangeError("it is not a well-formed tree");
    const name = text.slice(space + 1, end);
    if (!PLAIN_NAME.test(name)) {
      const seen = data.toString("utf8", space + 1, end).replace(IGNORED_BY_HFS, "");
      if (HARMFUL_NAME.test(seen)) throw new RangeError("it has a name that git forbids");
    }
    const key = type === "tree" ? `${name}/` : name;
    while (files.length > 0 && !name.startsWith(files.at(-1) ?? "")) files.pop();
    if (key <= lastKey || files.at(-1) === name)
      throw new RangeError("its entries are repeated or out of order");
    if (type === "blob") files.push(name);
    lastKey = key;
    onLink(oidAt(data, end + 1), type);
    start = end + 1 + OID_BYTES;
  }
}
