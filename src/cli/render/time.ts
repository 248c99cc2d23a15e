const UNITS = [
  ["y", 365 * 24 * 60],
  ["mo", 30 * 24 * 60],
  ["d", 24 * 60],
  ["h", 60],
  ["m", 1],
] as const;

/** Such as `3h ago`. */
export function ago(isoTime: string): string {
  const minutes = (Date.now() - Date.parse(isoTime)) / 60_000;
  const unit = UNITS.find(([, length]) => minutes >= length);
  return unit ? `${Math.floor(minutes / unit[1])}${unit[0]} ago` : "just now";
}
