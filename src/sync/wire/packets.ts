/** Git's pkt-line framing: four hex digits that count themselves, then the payload. */

export const FLUSH = "0000";
const LENGTH_BYTES = 4;

export function packet(line: string): string {
  const length = Buffer.byteLength(line) + LENGTH_BYTES;
  return length.toString(16).padStart(LENGTH_BYTES, "0") + line;
}

/** Cuts bytes into payloads as they arrive. A flush is `null`. Bad framing is a `RangeError`. */
export class PacketParser {
  #held: Buffer = Buffer.alloc(0);

  *take(chunk: Buffer): Generator<Buffer | null> {
    this.#held = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    while (this.#held.length >= LENGTH_BYTES) {
      const digits = this.#held.toString("latin1", 0, LENGTH_BYTES);
      if (!/^(?!000[1-3])[\da-f]{4}$/i.test(digits))
        throw new RangeError("it does not speak git's protocol");
      const length = parseInt(digits, 16);
      if (this.#held.length < length) return;
      const payload = length === 0 ? null : this.#held.subarray(LENGTH_BYTES, length);
      this.#held = this.#held.subarray(length || LENGTH_BYTES);
      yield payload;
    }
  }
}
