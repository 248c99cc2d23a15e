/** Keeps the start and the end of a stream of any length, in about `room` bytes. */
export class Excerpt {
  readonly #half: number;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #total = 0;

  constructor(room: number) {
    this.#half = room >> 1;
  }

  add(bytes: Buffer): void {
    this.#total += bytes.length;
    const taken = this.#half - this.#head.length;
    if (taken > 0) this.#head = Buffer.concat([this.#head, bytes.subarray(0, taken)]);
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(taken)]).subarray(-this.#half);
  }

  toString(): string {
    const omitted = this.#total - this.#head.length - this.#tail.length;
    const gap = Buffer.from(omitted > 0 ? `\n[${omitted} bytes are left out.]\n` : "");
    return Buffer.concat([this.#head, gap, this.#tail]).toString();
  }
}
