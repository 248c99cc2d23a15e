import { replaceSpans, type Redactor } from "../../../secrets/redactor.ts";

/** Kept beyond each cut, to see a secret that lies across it. The largest private keys fit. */
const MARGIN_BYTES = 16 << 10;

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
    const kept = this.#half + MARGIN_BYTES;
    this.#total += bytes.length;
    const taken = kept - this.#head.length;
    if (taken > 0) this.#head = Buffer.concat([this.#head, bytes.subarray(0, taken)]);
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(taken)]).subarray(-kept);
  }

  text(redactor: Redactor): string {
    const whole = Buffer.concat([this.#head, this.#tail]);
    const omitted = this.#total - 2 * this.#half;
    if (omitted <= 0) return redactor.text(whole.toString());

    // One character to a byte, so that positions are the same in both.
    const bytewise = whole.toString("latin1");
    const spans = redactor.find(bytewise);
    const part = (from: number, to: number) => {
      const within = spans
        .filter(({ start, end }) => end > from && start < to)
        .map((span) => ({ ...span, start: Math.max(span.start - from, 0), end: span.end - from }));
      return Buffer.from(replaceSpans(bytewise.slice(from, to), within), "latin1").toString();
    };
    const [head, tail] = [part(0, this.#half), part(whole.length - this.#half, whole.length)];
    return `${head}\n[${omitted} bytes are left out.]\n${tail}`;
  }
}
