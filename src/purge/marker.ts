export { PURGED } from "../base/purged.ts";

/** A handle's number, and any letters that a sync added to it. */
const NUMBER = /-\d+(-[a-z]{4,})?$/;

export function wordsOfHandle(handle: string): string {
  return handle.replace(NUMBER, "");
}

/** `handle`, and what it was before any sync, each with its blank form. */
export function blankHandles(handle: string): [string, string][] {
  return [handle, handle.replace(/(?<=-\d+)-[a-z]{4,}$/, "")].map((one) => [one, blankHandle(one)]);
}

/** A handle with its number, which keeps it unique, and without its words. */
export function blankHandle(handle: string): string {
  return `purged${handle.slice(wordsOfHandle(handle).length)}`;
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
