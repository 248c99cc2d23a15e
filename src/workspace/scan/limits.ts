/** How much a scan takes on. */

import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { shownBytes } from "../../base/bytes.ts";

export interface Limits {
  /** Files, links and folders. An ignored folder counts as one. */
  entries: number;
  /** Of the files that are covered. */
  bytes: number;
  /** What a large checkpoint must leave free on the store's disk, even if nothing in it deflates. */
  spareBytes: number;
}

export const LIMITS: Limits = { entries: 200_000, bytes: 2 ** 31, spareBytes: 2 ** 29 };

/** Less than this is written without asking, like any other part of a turn. */
const LARGE_BYTES = 4 << 20;

/** Its message is an `Unscanned` sentence. */
export class Refusal extends Error {}

export function requireWithin(limits: Limits, entries: number, bytes: number): void {
  const refuse = (amount: string) =>
    new Refusal(`The workspace has over ${amount}, which is too much to checkpoint`);
  if (entries > limits.entries)
    throw refuse(`${limits.entries.toLocaleString("en")} files and folders`);
  if (bytes > limits.bytes) throw refuse(`${shownBytes(limits.bytes)} of files`);
}

export function requireRoom({ spareBytes }: Limits, folder: string, bytes: number): void {
  if (bytes < LARGE_BYTES) return;
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize >= bytes + spareBytes) return;
  const [free, wanted] = [shownBytes(bavail * bsize), shownBytes(bytes)];
  throw new Refusal(`The store's disk has ${free} free, too little to checkpoint ${wanted}`);
}
