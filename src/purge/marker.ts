/** Stands where something was purged. */
export const PURGED = "[purged]";

/** A handle with its number, which keeps it unique, and without its words. */
export function blankHandle(handle: string): string {
  return `purged-${handle.slice(handle.lastIndexOf("-") + 1)}`;
}

/** `subject` with each handle that `handles` has replaced. */
export function withHandles(subject: string, handles: ReadonlyMap<string, string>): string {
  if (handles.size === 0) return subject;
  return subject.replace(/[\p{L}\p{M}\p{N}-]+/gu, (word) => handles.get(word) ?? word);
}

/** A valid picture of one clear pixel, since providers refuse a damaged image. */
export const BLANK_IMAGE = {
  media_type: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII=",
} as const;
