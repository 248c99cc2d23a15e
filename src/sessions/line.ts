/**
 * A log only grows, so a rewind deletes nothing: it leaves a gap in the line of events that the
 * conversation now follows.
 */

/** The first and the last seq that are left out. */
export type Gap = readonly [from: number, to: number];

export function isOnLine(gaps: readonly Gap[] = [], seq: number): boolean {
  return !gaps.some(([from, to]) => from <= seq && seq <= to);
}

/** The stretches of the line from `seq` on, each as its first seq and the first one after it. */
export function* stretchesFrom(
  gaps: readonly Gap[] = [],
  seq: number,
): Generator<[number, number]> {
  let start = seq;
  for (const [from, to] of gaps) {
    if (start < from) yield [start, from];
    start = Math.max(start, to + 1);
  }
  yield [start, Infinity];
}

/** `gap` must lie after all of `gaps`. */
export function withGap(gaps: readonly Gap[] = [], gap: Gap): Gap[] {
  return gap[0] <= gap[1] ? [...gaps, gap] : [...gaps];
}
