/** JSON text as a thread keeps it: byte for byte, with each long string in a blob of its own. */

import { endOfString } from "../base/json.ts";
import {
  checkHostable,
  readAs,
  type ObjectReader,
  type ObjectWriter,
  type Oid,
} from "../store/objects/object.ts";

/** Text, the id of a blob, text, and so on. */
export type Packed = string[];

/**
 * A longer string is a blob, in the form that a session's log gives a payload, so git holds it once
 * for both. For a shorter one, the entries in trees would cost more than a second copy.
 */
export const LONGEST_UNSHARED = 1024;

export class Packer {
  /** Those that the commit must hold. */
  readonly blobs = new Set<Oid>();
  readonly #writer: ObjectWriter;

  constructor(writer: ObjectWriter) {
    this.#writer = writer;
  }

  /** It can also read what was just packed. */
  get reader(): ObjectReader {
    return this.#writer;
  }

  pack(json: string): Packed {
    const parts: Packed = [];
    let taken = 0;
    for (let start = json.indexOf('"'); start >= 0;) {
      const end = endOfString(json, start);
      if (end - start > LONGEST_UNSHARED / 3) {
        const line = Buffer.from(`${json.slice(start, end)}\n`);
        if (line.length > LONGEST_UNSHARED) {
          const blob = this.#writer.write("blob", checkHostable(line, "One string of a thread"));
          this.blobs.add(blob);
          parts.push(json.slice(taken, start), blob);
          taken = end;
        }
      }
      start = json.indexOf('"', end);
    }
    return [...parts, json.slice(taken)];
  }
}

export function unpack(reader: ObjectReader, packed: Packed): string {
  const textOf = (blob: Oid) => readAs(reader, blob, "blob").toString().slice(0, -1);
  return packed.map((part, place) => (place % 2 === 0 ? part : textOf(part))).join("");
}
