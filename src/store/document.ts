/** Refs that name one JSON blob, for small local state whose past is of no use. */

import type { Draft, RefReader } from "./draft.ts";
import { parseStored, writeJson } from "./objects/json.ts";
import { readAs } from "./objects/object.ts";

export function readDocument(reader: RefReader, ref: string): unknown {
  const blob = reader.ref(ref);
  return blob ? parseStored(readAs(reader, blob, "blob")) : undefined;
}

export function writeDocument(draft: Draft, ref: string, value: unknown): void {
  draft.update(ref, { from: draft.ref(ref), to: writeJson(draft, value) });
}
