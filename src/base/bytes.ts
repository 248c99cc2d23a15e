const UNITS = ["KiB", "MiB", "GiB", "TiB"];

/** Such as "512 B" or "1.5 GiB". */
export function shownBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(1, bytes)) / 10), UNITS.length);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power - 1] ?? "B"}`;
}
