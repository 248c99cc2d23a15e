import { ReverieError } from "../base/errors.ts";
import { Draft } from "./draft.ts";
import { readCommit, writeCommit } from "./objects/commit.ts";
import { parseStored, writeJson } from "./objects/json.ts";
import { damaged, type ObjectReader, type ObjectWriter, type Oid } from "./objects/object.ts";
import { editTree, readPath } from "./objects/tree.ts";

const FORMAT_VERSION = 1;

/** The version is on a branch because a mirror copies refs and drops configuration. */
export const META_REF = "refs/heads/meta";
const FORMAT_FILE = "format.json";

/** The first commit of the meta branch. It has no time, so every store starts from the same one. */
export function writeMeta(writer: ObjectWriter): Oid {
  const file = writeJson(writer, { store: "reverie", format: FORMAT_VERSION });
  const tree = editTree(writer, undefined, [[FORMAT_FILE, file]]);
  const subject = "Start a reverie store";
  return writeCommit(writer, { tree, parents: [], time: 0, subject, trailers: {} });
}

/** The id that {@link writeMeta} gives. */
export function firstMeta(): Oid {
  const read = () => {
    throw damaged("the first commit is not self-contained");
  };
  return writeMeta(new Draft({ read, ref: () => undefined }));
}

export function checkFormat(reader: ObjectReader, meta: Oid, what = "store"): void {
  const file = readPath(reader, readCommit(reader, meta).tree, FORMAT_FILE);
  const { format } = (file ? parseStored(file) : {}) as { format?: unknown };
  if (typeof format !== "number") throw damaged("the meta branch states no format");
  if (format > FORMAT_VERSION) throw tooNew(what, format, FORMAT_VERSION);
}

export function tooNew(what: string, found: number, supported: number): ReverieError {
  return new ReverieError(
    "STORE_TOO_NEW",
    `The ${what} has format ${found}, and this version of reverie reads up to format ${supported}.`,
    { hint: "Upgrade reverie. The store was not changed." },
  );
}
