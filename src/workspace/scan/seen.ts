/** What a scan saw at each path, and when the next one may rely on that. */

import { uptime } from "node:os";
import type { Oid } from "../../store/objects/object.ts";
import type { RawPath } from "../paths.ts";
import type { Skipped } from "./snapshot.ts";

/** The part of `lstat` that a change moves. No program can put `ctimeMs` back. */
export interface Status {
  readonly mode: number;
  readonly size: number;
  readonly ino: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
}

/** One path. Later scans share it, so it never changes once its own scan has ended. */
export interface Seen extends Status {
  readonly name: RawPath;
  mode: number;
  /** Whether it was so old that any later change must give it another status. */
  isSettled: boolean;
  /** The verdict of the ignore rules. It may be covered nonetheless. */
  readonly isIgnored: boolean;
  skip: Skipped["reason"] | undefined;
  /** Its blob or tree. There is none if it is skipped, or vanished before it was read. */
  oid: Oid | undefined;
  /** For a folder that was entered: all that is in it, and the rules that it was judged by. */
  inside: { readonly children: readonly Seen[]; readonly rules: string } | undefined;
}

/** A reading of the clock that files are stamped by. */
export interface Moment {
  now: number;
  /** When the machine started, by that clock. Setting the clock back makes it earlier. */
  bootedAt: number;
}

/** Some systems count their uptime in whole seconds. */
const UNNOTICED_SETBACK_MS = 1500;
/** The coarsest file systems stamp to two seconds. */
const SETTLING_MS = 2500 + UNNOTICED_SETBACK_MS;

export function thisMoment(): Moment {
  const now = Date.now();
  return { now, bootedAt: now - uptime() * 1000 };
}

/** If so, a new change could get the very stamp of an old one. */
export function wasClockSetBack(earlier: Moment, later: Moment): boolean {
  const setback = Math.max(earlier.now - later.now, earlier.bootedAt - later.bootedAt);
  return setback > UNNOTICED_SETBACK_MS;
}

/** `start` must be from before `status` was taken. */
export function newlySeen(name: RawPath, status: Status, isIgnored: boolean, start: Moment): Seen {
  const { mode, size, ino, mtimeMs, ctimeMs } = status;
  return {
    name,
    mode,
    size,
    ino,
    mtimeMs,
    ctimeMs,
    isSettled: Math.max(mtimeMs, ctimeMs) < start.now - SETTLING_MS,
    isIgnored,
    skip: undefined,
    oid: undefined,
    inside: undefined,
  };
}

export function isSameStatus(a: Status, b: Status): boolean {
  return (
    a.ctimeMs === b.ctimeMs &&
    a.mtimeMs === b.mtimeMs &&
    a.size === b.size &&
    a.ino === b.ino &&
    a.mode === b.mode
  );
}

export function stampOf({ mode, size, ino, mtimeMs, ctimeMs }: Status): string {
  return `${mode} ${size} ${ino} ${mtimeMs} ${ctimeMs}`;
}

const TYPE_BITS = 0o170000;
export const TYPES = { folder: 0o040000, file: 0o100000, link: 0o120000 } as const;

export function typeOf({ mode }: Status): number {
  return mode & TYPE_BITS;
}
