import { ReverieError } from "./errors.ts";

/** The first items of a list, newest first, and whether the list goes on. */
export interface Page<T> {
  items: T[];
  more: boolean;
}

export interface PageOptions {
  /** The most items to return: 50 unless given, and all of them for 0. */
  limit?: number | undefined;
}

export function pageSize({ limit = 50 }: PageOptions): number {
  if (!Number.isSafeInteger(limit) || limit < 0) {
    throw new ReverieError("INVALID_INPUT", "A limit is a whole number, 0 or more.", {
      hint: "Use 0 for no limit.",
    });
  }
  return limit === 0 ? Infinity : limit;
}

/** Takes one item more from `items` than it returns. */
export function firstPage<T>(items: Iterable<T>, options: PageOptions): Page<T> {
  const size = pageSize(options);
  const page: T[] = [];
  for (const item of items) {
    if (page.length === size) return { items: page, more: true };
    page.push(item);
  }
  return { items: page, more: false };
}
