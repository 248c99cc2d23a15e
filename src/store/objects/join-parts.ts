/** Below this size a copy is cheaper than keeping room to grow. */
const WORTH_SHARING_BYTES = 8 << 10;
const ROOM_BYTES = 128 << 10;

/** How much of each allocation with room to grow is in use. */
const used = new WeakMap<ArrayBufferLike, number>();

/**
 * `Buffer.concat`, except that a result which is later given as the first part is grown in place.
 * All versions of a growing file then share their memory. No byte already handed out changes.
 */
export function joinParts(parts: Buffer | readonly Buffer[]): Buffer {
  if (Buffer.isBuffer(parts)) return parts;
  const [first] = parts;
  if (!first || first.length < WORTH_SHARING_BYTES) return Buffer.concat(parts);

  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const isLatest = first.byteOffset === 0 && used.get(first.buffer) === first.length;
  const grows = isLatest && length <= first.buffer.byteLength;
  const memory = grows ? first.buffer : Buffer.allocUnsafeSlow(length + ROOM_BYTES).buffer;
  const joined = Buffer.from(memory, 0, length);
  let position = 0;
  for (const part of parts) {
    if (position > 0 || !grows) joined.set(part, position);
    position += part.length;
  }
  used.set(memory, length);
  return joined;
}
