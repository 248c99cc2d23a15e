/** The first half of a scan: it looks at every path, and reads nothing but ignore files. */

import { lstatSync, readdirSync } from "node:fs";
import { hasCode } from "../../base/errors.ts";
import { LARGEST } from "../../base/limits.ts";
import type { Pace } from "../../base/pace.ts";
import type { Oid } from "../../store/objects/object.ts";
import { IgnoreRules } from "../ignore-rules.ts";
import { isInGitFolder, onDisk, type RawPath } from "../paths.ts";
import { Refusal, requireWithin, type Limits } from "./limits.ts";
import type { Trip } from "./scout.ts";
import { isSameStatus, newlySeen, stampOf, typeOf, TYPES } from "./seen.ts";
import type { Moment, Seen, Status } from "./seen.ts";
import type { Skipped } from "./snapshot.ts";

export interface WalkOptions {
  root: string;
  excluded: RawPath | undefined;
  limits: Limits;
  start: Moment;
  pace: Pace;
  trip: Trip | undefined;
  /** Whether a path is covered even if it is ignored. */
  isHeld: (path: RawPath) => boolean;
}

/** Something whose `oid` is yet to be found. The store has `previous`, which it may turn out to be. */
export interface Stale {
  path: RawPath;
  seen: Seen;
  previous: Oid | undefined;
}

export const VANISHED = ["ENOENT", "ENOTDIR"];
export const UNREADABLE = ["EACCES", "EPERM", "ENAMETOOLONG", "ELOOP", "EIO", "ESTALE", "ENOTCONN"];

const NO_STATUS: Status = { mode: 0, size: 0, ino: 0, mtimeMs: 0, ctimeMs: 0 };
const IF_THERE = { throwIfNoEntry: false };
/** Stands for the rules inside an ignored folder, where everything is ignored. */
const ALL_IGNORED = "*";
const ENTRIES_BETWEEN_CHECKS = 256;

export class Walk {
  readonly skipped: Skipped[] = [];
  readonly staleFiles: Stale[] = [];
  /** Each comes after those in it. */
  readonly staleFolders: Stale[] = [];
  entries = 0;
  #bytes = 0;
  readonly #options: WalkOptions;

  constructor(options: WalkOptions) {
    this.#options = options;
  }

  /** Shares with `old` whatever is known to be unchanged. Throws a `Refusal` past the limits. */
  async run(old: Seen | undefined): Promise<Seen> {
    const { root, start, limits } = this.#options;
    const status = statusOf(root);
    if (!status || typeOf(status) !== TYPES.folder)
      throw new Refusal(`${root} is no longer a folder`);
    const seen = newlySeen("", status, false, start);
    const top = await this.#enter("", seen, old, undefined);
    requireWithin(limits, this.entries, this.#bytes);
    return top;
  }

  /** `outer` are the rules of the folder above. */
  async #enter(
    folder: RawPath,
    seen: Seen,
    old: Seen | undefined,
    outer: IgnoreRules | undefined,
  ): Promise<Seen> {
    const { root, start, pace, limits, trip } = this.#options;
    const known = old?.inside?.children ?? [];
    const isListed = old?.inside !== undefined && isUnchanged(old, seen);
    const names = isListed ? known.map(({ name }) => name) : this.#list(folder, seen);
    if (!names) return seen;
    const byName = isListed ? undefined : new Map(known.map((child) => [child.name, child]));
    const rules = outer ? outer.enter(folder, names) : IgnoreRules.forRoot(root);
    const fingerprint = seen.isIgnored ? ALL_IGNORED : rules.fingerprint;
    const isJudged = fingerprint === old?.inside?.rules;

    const prefix = folder && `${folder}/`;
    const answers = trip?.entering(folder);
    const children: Seen[] = [];
    for (const [row, name] of names.entries()) {
      if (++this.entries % ENTRIES_BETWEEN_CHECKS === 0) {
        requireWithin(limits, this.entries, this.#bytes);
        if (pace.isDue) await pace.breathe();
      }
      const path = prefix + name;
      const status = answers?.(row, name) ?? statusOf(onDisk(root, path));
      if (!status) continue;
      const before = byName ? byName.get(name) : known[row];
      const isFolder = typeOf(status) === TYPES.folder;
      const isIgnored =
        isJudged && before && typeOf(before) === typeOf(status)
          ? before.isIgnored
          : seen.isIgnored || rules.ignores(path, isFolder);

      const skip = this.#reasonToSkip(path, name, status, isIgnored);
      if (skip) this.skipped.push({ path, reason: skip, stamp: stampOf(status) });
      else if (!isFolder) this.#bytes += status.size;
      const isSame = before && before.skip === skip && before.isIgnored === isIgnored;
      if (isSame && (skip || !isFolder) && isUnchanged(before, status)) {
        children.push(before);
        continue;
      }
      const child = newlySeen(name, status, isIgnored, start);
      child.skip = skip;
      if (!skip && !isFolder) this.staleFiles.push({ path, seen: child, previous: before?.oid });
      children.push(!skip && isFolder ? await this.#enter(path, child, before, rules) : child);
    }

    const isSame =
      children.length === known.length && children.every((child, row) => child === known[row]);
    if (isSame && isListed && isJudged) return old;
    seen.inside = { children, rules: fingerprint };
    this.staleFolders.push({ path: folder, seen, previous: old?.oid });
    return seen;
  }

  #list(folder: RawPath, seen: Seen): RawPath[] | undefined {
    try {
      return readdirSync(onDisk(this.#options.root, folder), "latin1");
    } catch (error) {
      if (folder === "" || !hasCode(error, ...VANISHED, ...UNREADABLE)) throw error;
      seen.isSettled = false;
      if (hasCode(error, ...UNREADABLE))
        this.skipped.push({ path: folder, reason: "unreadable", stamp: stampOf(seen) });
      return undefined;
    }
  }

  #reasonToSkip(path: RawPath, name: RawPath, status: Status, isIgnored: boolean): Seen["skip"] {
    const { excluded, isHeld } = this.#options;
    if (name.length === ".git".length && isInGitFolder(name)) return "git";
    if (path === excluded) return "store";
    if (isIgnored && !isHeld(path)) return "ignored";
    if (status === NO_STATUS) return "unreadable";
    const type = typeOf(status);
    if (type === TYPES.file) return status.size > LARGEST.workspaceFile ? "too-large" : undefined;
    return type === TYPES.folder || type === TYPES.link ? undefined : "special";
  }
}

function isUnchanged(old: Seen, status: Status): boolean {
  return old.isSettled && isSameStatus(old, status);
}

function statusOf(file: string | Buffer): Status | undefined {
  try {
    return lstatSync(file, IF_THERE);
  } catch (error) {
    if (hasCode(error, ...UNREADABLE)) return NO_STATUS;
    if (hasCode(error, ...VANISHED)) return undefined;
    throw error;
  }
}
