import { hash } from "node:crypto";

/**
 * A seeded stream of random numbers (sfc32). Its 128 bits of state keep the streams of different
 * names from ever running into each other, which would repeat text between sessions.
 */
export class Random {
  #state;

  constructor(name) {
    const digest = hash("sha256", name, "buffer");
    this.#state = Int32Array.from([0, 4, 8, 12], (offset) => digest.readInt32LE(offset));
  }

  /** From 0 up to, but not including, 1. */
  next() {
    const state = this.#state;
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return (result >>> 0) / 2 ** 32;
  }

  chance(probability) {
    return this.next() < probability;
  }

  /** Both ends are included. */
  between(low, high) {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Picks early items far more often than late ones, as people pick words (Zipf's law). */
  favour(items) {
    return items[Math.floor((items.length + 1) ** this.next()) - 1];
  }

  /** A whole number of at least 1, log-normal around `median`. `spread` lengthens the tail. */
  size(median, spread) {
    const radius = Math.sqrt(-2 * Math.log(1 - this.next()));
    return Math.ceil(median * Math.exp(spread * radius * Math.cos(2 * Math.PI * this.next())));
  }

  characters(alphabet, length) {
    return times(length, () => this.pick(alphabet)).join("");
  }
}

export function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}
