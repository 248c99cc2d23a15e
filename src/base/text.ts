/**
 * `text` as one printable line of at most `limit` characters: fit for a label, a commit subject
 * or a table cell. Control characters and bidirectional overrides become spaces.
 */
export function oneLine(text: string, limit: number): string {
  const line = text
    .trimStart()
    .slice(0, limit * 8)
    .replace(/[\s\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]+/gu, " ")
    .trim();
  if (line.length <= limit) return line;
  const characters = Array.from(line);
  if (characters.length <= limit) return line;
  const kept = characters.slice(0, limit - 1).join("");
  return `${kept.trimEnd()}…`;
}

/** `text` in quotes, short enough for an error message. */
export function quote(text: string): string {
  return `"${oneLine(text, 60)}"`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Orders by UTF-16 code unit, the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
