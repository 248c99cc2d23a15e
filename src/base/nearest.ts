/** The word of `words` that takes the fewest edits to reach from `typed`, and how many it takes. */
export function nearest(typed: string, words: readonly string[]): { word: string; edits: number } {
  const start = typed.slice(0, 64).toLowerCase();
  return words
    .map((word) => ({ word, edits: editsBetween(start, word) }))
    .reduce((best, candidate) => (candidate.edits < best.edits ? candidate : best));
}

/** Insertions, deletions, replacements, and swaps of neighbours, which are the commonest typo. */
function editsBetween(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number) => rows[i]?.[j] ?? Infinity;
  for (let i = 0; i <= a.length; i++) {
    const row = (rows[i] = [i]);
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(
        at(i - 1, j) + 1,
        at(i, j - 1) + 1,
        replace,
        swapped ? at(i - 2, j - 2) + 1 : Infinity,
      );
    }
  }
  return at(a.length, b.length);
}
