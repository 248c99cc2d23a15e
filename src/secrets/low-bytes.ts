/** The low byte of each character of a text, then zeros. Bytes are far quicker to read than a string. */
export interface LowBytes {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  /** How many bytes count, the zeros included: a multiple of four. */
  readonly size: number;
}

/** Room for at least four zeros. */
const PADDING = 8;
const usual = scratchOf(256 << 10);

function scratchOf(size: number) {
  const memory = new ArrayBuffer(size);
  return { bytes: Buffer.from(memory), words: new Int32Array(memory) };
}

/** The result holds only until the next call. */
export function lowBytesOf(text: string): LowBytes {
  const size = (text.length + PADDING) & ~3;
  const { bytes, words } = size <= usual.bytes.length ? usual : scratchOf(size);
  words[size / 4 - 2] = words[size / 4 - 1] = 0;
  bytes.write(text, 0, "latin1");
  return { bytes, words, size };
}
