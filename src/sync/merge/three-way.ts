/** The three-way merge of one value. */

import { jsonLine } from "../../store/objects/json.ts";

export function isEqual(a: unknown, b: unknown): boolean {
  return jsonLine(a ?? null) === jsonLine(b ?? null);
}

/** The side that changed it. If both did, and differently, `decide` chooses. */
export function pick<T>(
  base: T | undefined,
  first: T,
  second: T,
  decide: (first: T, second: T) => T = greater,
): T {
  if (isEqual(first, second) || isEqual(base, second)) return first;
  return isEqual(base, first) ? second : decide(first, second);
}

/** An arbitrary choice, which is the same everywhere and in either order. Anything beats nothing. */
export function greater<T>(a: T, b: T): T {
  if (a === null || a === undefined) return b;
  return b === null || b === undefined || jsonLine(a) >= jsonLine(b) ? a : b;
}

/** What either side added, less what either removed. Sorted. */
export function mergeSets(
  base: readonly string[],
  first: readonly string[],
  second: readonly string[],
): string[] {
  const [old, a, b] = [new Set(base), new Set(first), new Set(second)];
  return [...new Set([...a, ...b])]
    .filter((one) => !old.has(one) || (a.has(one) && b.has(one)))
    .sort();
}
