/** Version 2 of git's bundle: a signature, a line for each ref, a blank line, and one pack. */

import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { explainSystemError, hasCode, ReverieError } from "../../base/errors.ts";
import { META_REF } from "../../store/format.ts";
import type { Oid } from "../../store/objects/object.ts";

const SIGNATURE = "# v2 git bundle\n";
const REF_LINE = /^([0-9a-f]{40}) (\S+)$/;
const READ_BYTES = 1 << 20;
/** Room for over half a million refs. */
const LONGEST_HEADER_BYTES = 64 << 20;

export interface Bundle {
  refs: Map<string, Oid>;
  pack: AsyncIterable<Buffer>;
}

/** `HEAD` is there so that git can clone it. */
export function bundleHeader(refs: ReadonlyMap<string, Oid>): Buffer {
  const lines = Array.from(refs, ([name, oid]) => `${oid} ${name}\n`);
  return Buffer.from(`${SIGNATURE}${refs.get(META_REF) ?? ""} HEAD\n${lines.join("")}\n`);
}

/** Reads the header, and refuses a file that cannot be a whole backup. The pack is not checked. */
export async function openBundle(path: string): Promise<Bundle> {
  const header = await readHeader(path).catch((error: unknown) => {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) throw explainSystemError(error, path);
    throw new ReverieError("NOT_FOUND", `There is no file ${path}.`, {
      hint: "Name a file that `reverie backup` wrote. `reverie sessions restore` brings back a removed session.",
    });
  });
  const refs = new Map<string, Oid>();
  for (const line of header.slice(SIGNATURE.length).split("\n").filter(Boolean)) {
    if (line.startsWith("-"))
      throw noBackup(path, "it holds only a part of a repository's history");
    const [, oid, name] = REF_LINE.exec(line) ?? [];
    if (!oid || !name) throw unsound(path, "its list of refs is malformed");
    refs.set(name, oid);
  }
  if (!refs.has(META_REF)) throw noBackup(path, "it is a bundle of some other git repository");
  const read = () => createReadStream(path, { start: header.length, highWaterMark: READ_BYTES });
  return { refs, pack: { [Symbol.asyncIterator]: () => read()[Symbol.asyncIterator]() } };
}

/** One character for each byte, up to and with the blank line. */
async function readHeader(path: string): Promise<string> {
  // Opening a pipe would wait for a writer.
  if (!(await stat(path)).isFile()) throw noBackup(path, "it is not a regular file");
  const file = await open(path, "r");
  try {
    const buffer = Buffer.alloc(READ_BYTES);
    for (let text = ""; text.length < LONGEST_HEADER_BYTES;) {
      const { bytesRead } = await file.read(buffer, 0, READ_BYTES, text.length);
      text += buffer.toString("latin1", 0, bytesRead);
      if (!text.startsWith(SIGNATURE)) throw noBackup(path, "it is not a version 2 git bundle");
      const end = text.indexOf("\n\n");
      if (end >= 0) return text.slice(0, end + 2);
      if (bytesRead === 0) break;
    }
    throw unsound(path, "it is cut short");
  } finally {
    await file.close();
  }
}

function noBackup(path: string, why: string): ReverieError {
  return new ReverieError("INVALID_INPUT", `${path} is not a reverie backup: ${why}.`, {
    hint: "Nothing was changed. Name a file that `reverie backup` wrote.",
  });
}

function unsound(path: string, why: string): ReverieError {
  return new ReverieError("DAMAGED", `The backup ${path} is damaged: ${why}.`, {
    hint: "Nothing was changed. Try another copy of it.",
  });
}
