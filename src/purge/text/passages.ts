/** Finds the text in a string that is known to be the same one, bar what other purges took out. */

import type { Passage } from "../../store/tombstones.ts";
import { PURGED } from "../marker.ts";
import { Needle } from "./needle.ts";

export function passageIn(text: string, needle: Needle): Passage | undefined {
  const bytes = Buffer.from(text);
  const span = needle.locate(bytes);
  return span && { ...span, size: bytes.length };
}

export function readPassage(text: string, passage: Passage): Needle | undefined {
  const bytes = Buffer.from(text);
  const start = startIn(bytes, passage);
  return start === undefined ? undefined : Needle.at(bytes, { ...passage, start });
}

/** Another purge may have changed the passage, so count from an end that it has left alone. */
function startIn(bytes: Buffer, { size, start, length }: Passage): number | undefined {
  const isIntact = (from: number, to: number) => {
    const marker = bytes.indexOf(PURGED, Math.max(0, from - PURGED.length + 1));
    return marker < 0 || marker >= to;
  };
  if (bytes.length === size) return isIntact(start, start + length) ? start : undefined;
  if (!bytes.includes(PURGED)) return undefined;
  if (isIntact(0, start + length)) return start;
  const moved = start + bytes.length - size;
  return moved >= 0 && isIntact(moved, bytes.length) ? moved : undefined;
}
