/** The filter that all text goes through: where are 20 or more word characters and hyphens in a row? */

import type { LowBytes } from "./low-bytes.ts";

const SHORTEST_RUN = 20;
const RUN = /[\w-]{20,}/g;
const WIDE = /[\u0100-\uffff]/;

const IN_RUN = new Uint8Array(256).fill(1, 0x30, 0x3a).fill(1, 0x41, 0x5b).fill(1, 0x61, 0x7b);
IN_RUN[0x2d] = IN_RUN[0x5f] = 1;
/** For two bytes at once. */
const BOTH_IN_RUN = new Uint8Array(1 << 16);
for (let code = 0x2d; code < 0x7b; code++) if (IN_RUN[code]) BOTH_IN_RUN.set(IN_RUN, code << 8);

/** The start and the end of each run, in turn. */
export function longRuns(text: string, { bytes, words, size }: LowBytes): number[] {
  const runs = runsIn(bytes, words, size / 4);
  return runs.length > 0 && WIDE.test(text) ? confirmed(text, runs) : runs;
}

/** Wherever it starts, a run covers four whole words. Counting those needs no branch to mispredict. */
function runsIn(bytes: Uint8Array, words: Int32Array, count: number): number[] {
  const runs: number[] = [];
  const isWhole = (word: number) =>
    (BOTH_IN_RUN[word & 0xffff] as number) & (BOTH_IN_RUN[word >>> 16] as number);
  for (let at = 0, streak = 0; at < count; at++) {
    streak = (streak + 1) & -isWhole(words[at] as number);
    if (streak < 4) continue;
    let start = (at - 3) * 4;
    while (start > 0 && IN_RUN[bytes[start - 1] as number]) start--;
    while (isWhole(words[at] as number)) at++;
    let end = at * 4;
    while (IN_RUN[bytes[end] as number]) end++;
    if (end - start >= SHORTEST_RUN) runs.push(start, end);
    streak = 0;
  }
  return runs;
}

/** A wide character was read as its low byte, which may have looked like a letter. */
function confirmed(text: string, runs: number[]): number[] {
  const real: number[] = [];
  for (let at = 0; at < runs.length; at += 2) {
    const [start, end] = [runs[at] as number, runs[at + 1] as number];
    const part = text.slice(start, end);
    if (!WIDE.test(part)) real.push(start, end);
    else
      for (const run of part.matchAll(RUN))
        real.push(start + run.index, start + run.index + run[0].length);
  }
  return real;
}
