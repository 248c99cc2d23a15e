/** Which paths git would ignore. Nobody's git configuration is read, so no global ignore file is. */

import { hash } from "node:crypto";
import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync } from "node:fs";
import ignore, { type Ignore } from "ignore";
import { hasCode } from "../base/errors.ts";
import { onDisk, type RawPath } from "./paths.ts";

const LARGEST_IGNORE_FILE_BYTES = 1 << 20;
const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const NOT_THERE_TO_READ = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG"];

/** One ignore file. Its patterns are relative to `prefix`, which is empty or ends in a slash. */
interface Layer {
  prefix: RawPath;
  patterns: Ignore;
}

/**
 * The rules in force in one folder. They never change, so make them anew for each walk:
 *
 *     const rules = IgnoreRules.forRoot(root).enter("src").enter("src/lib");
 *     rules.ignores("src/lib/a.o", false);
 */
export class IgnoreRules {
  /** Equal for one folder at two moments only if its rules are. */
  readonly fingerprint: string;
  readonly #root: string;
  /** A walk that knows a folder by its fingerprint asks nothing, so patterns are compiled late. */
  readonly #compile: () => readonly Layer[];
  #compiled: readonly Layer[] | undefined;

  private constructor(root: string, compile: () => readonly Layer[], fingerprint: string) {
    this.#root = root;
    this.#compile = compile;
    this.fingerprint = fingerprint;
  }

  /** The rules for what is directly in `root`, which is a real path. */
  static forRoot(root: string): IgnoreRules {
    return new IgnoreRules(root, () => [], "").#reading("", undefined);
  }

  /**
   * The rules for what is directly in `folder`, a child of this one, given as a path from the root.
   * Its `names`, if the caller has listed them, save looking for files that are not there. Entering
   * an ignored folder overrules that: what is in it is then ignored only on its own account.
   */
  enter(folder: RawPath, names?: readonly RawPath[]): IgnoreRules {
    const prefix = `${folder}/`;
    const layers = () => this.#layers().map((layer) => admitting(layer, prefix));
    return new IgnoreRules(this.#root, layers, this.fingerprint).#reading(prefix, names);
  }

  /** `path` is from the root, and directly in this folder. A link is never a folder. */
  ignores(path: RawPath, isFolder: boolean): boolean {
    for (const { prefix, patterns } of this.#layers()) {
      const { ignored, unignored } = patterns.test(
        path.slice(prefix.length) + (isFolder ? "/" : ""),
      );
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** The one with the last word comes first. */
  #layers(): readonly Layer[] {
    return (this.#compiled ??= this.#compile());
  }

  #reading(prefix: RawPath, names: readonly RawPath[] | undefined): IgnoreRules {
    const root = this.#root;
    const mayHold = (name: RawPath) => names?.includes(name) ?? true;
    const excludes = mayHold(".git") ? excludesOf(root, prefix) : undefined;
    const own = mayHold(".gitignore") ? readSmall(onDisk(root, `${prefix}.gitignore`)) : undefined;
    const inherited = excludes === undefined ? this : new IgnoreRules(root, () => [], "");
    return inherited.#adding(prefix, excludes).#adding(prefix, own);
  }

  #adding(prefix: RawPath, text: string | undefined): IgnoreRules {
    if (!text) return this;
    const layers = () => [
      { prefix, patterns: noPatterns().add(text.replace(BYTE_ORDER_MARK, "")) },
      ...this.#layers(),
    ];
    const fingerprint = hash("sha1", `${this.fingerprint}\0${prefix}\0${text}`, "base64");
    return new IgnoreRules(this.#root, layers, fingerprint);
  }
}

function noPatterns(): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

/**
 * `ignore` takes all that is below an ignored folder for ignored, even when another file has let
 * that folder back in. No other folder of its depth is asked about, so wildcards can name it.
 */
function admitting(layer: Layer, folder: RawPath): Layer {
  const below = folder.slice(layer.prefix.length);
  if (!layer.patterns.test(below).ignored) return layer;
  const exception = `!/${below.replace(/[^/]+/g, "*")}`;
  return { ...layer, patterns: noPatterns().add(layer.patterns).add(exception) };
}

/** The text of a repository's `info/exclude`, or `undefined` if no repository starts at `prefix`. */
function excludesOf(root: string, prefix: RawPath): string | undefined {
  const locate = (path: RawPath) =>
    path.startsWith("/") ? Buffer.from(path, "latin1") : onDisk(root, path);
  const follow = (from: RawPath, to: RawPath) => (to.startsWith("/") ? to : from + to);

  const dotGit = `${prefix}.git`;
  const pointer = /^gitdir: ([^\0\r\n]+)/.exec(readSmall(locate(dotGit)) ?? "")?.[1];
  if (!pointer && !unlessUnreadable(() => lstatSync(locate(`${dotGit}/.`)))) return undefined;
  const gitDir = `${pointer ? follow(prefix, pointer) : dotGit}/`;
  // A linked worktree shares the excludes of the repository that it came from.
  const common = /^[^\0\r\n]+/.exec(readSmall(locate(`${gitDir}commondir`)) ?? "")?.[0];
  return readSmall(locate(`${follow(gitDir, common ?? ".")}/info/exclude`)) ?? "";
}

/** A regular file's bytes, one to a character. A link, a pipe or a huge file is not read. */
function readSmall(file: string | Buffer): string | undefined {
  return unlessUnreadable(() => {
    if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
    const descriptor = openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fstatSync(descriptor);
      const isSmall = stats.isFile() && stats.size <= LARGEST_IGNORE_FILE_BYTES;
      return isSmall ? readFileSync(descriptor, "latin1") : undefined;
    } finally {
      closeSync(descriptor);
    }
  });
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, ...NOT_THERE_TO_READ)) return undefined;
    throw error;
  }
}
