import type { LowBytes } from "./low-bytes.ts";

/** Five bits of a letter tell it from the others, and are the same in either case. */
const LETTERS = 32;
const MOST_WORDS = 8;

/**
 * Says where any of a few words may start, in either case, several times faster than an expression
 * finds them. It reads bytes in pairs: a word's first three letters always lie in two neighbouring
 * pairs, as `ab c.` or as `.a bc`, and each of those ways has a bit of its own.
 */
export class WordFilter {
  /** For each pair, the ways in which it may come first, and in the upper half, second. */
  readonly #ways = new Int32Array(LETTERS * LETTERS);

  constructor(words: readonly string[]) {
    const allow = (first: number, second: number, way: number) => {
      const pair = pairOf(first | (second << 8));
      this.#ways[pair] = (this.#ways[pair] as number) | (1 << way);
    };
    for (const [number, word] of words.entries()) {
      const [a = 0, b = 0, c = 0] = Buffer.from(word);
      // Words that share a bit give more false starts, and miss none.
      const [even, odd] = [number % MOST_WORDS, (number % MOST_WORDS) + MOST_WORDS];
      allow(a, b, even);
      allow(b, c, odd + 16);
      for (let any = 0; any < LETTERS; any++) {
        allow(c, any, even + 16);
        allow(any, a, odd);
      }
    }
  }

  /** In order: every place where one of the words starts, and some where none does. */
  startsIn({ words, size }: LowBytes): number[] {
    const ways = this.#ways;
    const starts: number[] = [];
    for (let at = 0, before = 0; at < size; at += 4) {
      const four = words[at >> 2] as number;
      const first = ways[pairOf(four)] as number;
      const second = ways[pairOf(four >> 16)] as number;
      if (before & (first >>> 16)) starts.push(at - 2, at - 1);
      if (first & (second >>> 16)) starts.push(at, at + 1);
      before = second;
    }
    return starts;
  }
}

/** The letters in the two lowest bytes, as one number. */
function pairOf(bytes: number): number {
  return (bytes & 0x1f) | ((bytes >> 3) & 0x3e0);
}
