import { hash } from "node:crypto";

/** Choices that follow from `name` alone, so that any one case can be made again. */
export function randomOf(name) {
  let state = hash("sha1", name, "buffer").readUInt32BE() || 1;
  /** A whole number below `end`. */
  const below = (end) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * end);
  };
  return {
    below,
    pick: (items) => items[below(items.length)],
    oneIn: (count) => below(count) === 0,
    bytes: (length) => Buffer.from(Array.from({ length }, () => below(256))),
  };
}
