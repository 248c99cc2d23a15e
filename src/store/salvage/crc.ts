const POLYNOMIAL = 0xedb88320;

/**
 * The copies of `bytes` that differ in at most `width` neighbouring bytes and have the CRC-32
 * `wanted` rather than `found`. A CRC is linear, so running the difference backwards through the
 * register gives, at each position, the one error there that would explain it. Some are
 * coincidences: check each by other means.
 */
export function* corrections(
  bytes: Buffer,
  found: number,
  wanted: number,
  width: 1 | 2,
): Generator<Buffer> {
  let error = (found ^ wanted) >>> 0;
  for (let at = bytes.length - 1; at >= 0 && error !== 0; at--) {
    for (let bit = 0; bit < 8; bit++)
      error = (error >>> 31 ? ((error ^ POLYNOMIAL) << 1) | 1 : error << 1) >>> 0;
    const span = Math.min(width, bytes.length - at);
    if (error >= 256 ** span) continue;
    const copy = Buffer.from(bytes);
    copy.writeUIntLE(copy.readUIntLE(at, span) ^ error, at, span);
    yield copy;
  }
}
