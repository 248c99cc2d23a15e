/** Git's delta encoding: the sizes of base and result, then instructions that copy or insert. */

const COPY = 0x80;
const LONGEST_COPY = 0xffffff;
const LONGEST_INSERT = 0x7f;
const COMPARE_STEP = 1024;

/**
 * A delta that copies what `base` and `target` share at both ends and inserts the middle. That
 * needs no search, and is the best possible for a file that grew or a tree with one changed entry.
 */
export function makeDelta(base: Buffer, target: Buffer): Buffer {
  const shortest = Math.min(base.length, target.length);
  const prefix = sharedPrefix(base, target, shortest);
  let suffix = 0;
  while (
    suffix < shortest - prefix &&
    base[base.length - 1 - suffix] === target[target.length - 1 - suffix]
  ) {
    suffix++;
  }

  const opening = [...varint(base.length), ...varint(target.length), ...copy(0, prefix)];
  const closing = copy(base.length - suffix, suffix);
  const end = target.length - suffix;
  const inserted = end - prefix + Math.ceil((end - prefix) / LONGEST_INSERT);

  const delta = Buffer.allocUnsafe(opening.length + inserted + closing.length);
  delta.set(opening);
  let position = opening.length;
  for (let from = prefix; from < end; from += LONGEST_INSERT) {
    const length = Math.min(LONGEST_INSERT, end - from);
    delta[position++] = length;
    position += target.copy(delta, position, from, from + length);
  }
  delta.set(closing, position);
  return delta;
}

/** Applies any delta that git can write. Throws a `RangeError` if it does not fit `base`. */
export function applyDelta(base: Buffer, delta: Buffer): Buffer {
  let position = 0;
  const next = () => delta.readUInt8(position++);
  const readVarint = () => {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 0x80) {
      byte = next();
      value += (byte & 0x7f) * scale;
    }
    return value;
  };
  /** A little-endian number of which only the bytes flagged in `present` are stored. */
  const readSparse = (present: number) => {
    let value = 0;
    for (let scale = 1; present > 0; present >>= 1, scale *= 0x100) {
      if (present & 1) value += next() * scale;
    }
    return value;
  };

  if (readVarint() !== base.length) throw new RangeError("a delta does not fit its base");
  let remaining = readVarint();
  const parts: Buffer[] = [];
  while (position < delta.length) {
    const op = next();
    const start = op & COPY ? readSparse(op & 0x0f) : position;
    const length = op & COPY ? readSparse((op >> 4) & 0x07) || 0x10000 : op;
    const part = (op & COPY ? base : delta).subarray(start, start + length);
    if (op === 0 || part.length < length || length > remaining) {
      throw new RangeError("a delta reaches outside its data");
    }
    if (!(op & COPY)) position += length;
    parts.push(part);
    remaining -= length;
  }
  if (remaining !== 0) throw new RangeError("a delta ends early");
  // An older version of a growing file is one copy, and so shares the memory of the newest.
  return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
}

/** How long `delta` says that its result is. */
export function resultSize(delta: Buffer): number {
  let position = 0;
  while (delta.readUInt8(position++) & 0x80);
  let size = 0;
  for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 0x80) {
    byte = delta.readUInt8(position++);
    size += (byte & 0x7f) * scale;
  }
  return size;
}

function sharedPrefix(a: Buffer, b: Buffer, limit: number): number {
  if (a.compare(b, 0, limit, 0, limit) === 0) return limit;
  let length = 0;
  for (let end = COMPARE_STEP; end < limit; end += COMPARE_STEP) {
    if (a.compare(b, length, end, length, end) !== 0) break;
    length = end;
  }
  while (a[length] === b[length]) length++;
  return length;
}

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [0x80 | (value & 0x7f), ...varint(value >>> 7)];
}

function copy(offset: number, length: number): number[] {
  if (length === 0) return [];
  const size = Math.min(length, LONGEST_COPY);
  const bytes = [offset, offset >> 8, offset >> 16, offset >> 24, size, size >> 8, size >> 16].map(
    (byte) => byte & 0xff,
  );
  const op = bytes.reduce((flags, byte, index) => (byte ? flags | (1 << index) : flags), COPY);
  return [op, ...bytes.filter(Boolean), ...copy(offset + size, length - size)];
}
