import type { PromiseFsClient } from "isomorphic-git";
import type { Draft, RefReader } from "./draft.ts";
import { decodeLoose, encodeLoose } from "./objects/loose.ts";
import type { GitObject, Oid } from "./objects/object.ts";

const GIT_DIR = "/store.git";
const OBJECT_PATH = /^\/store\.git\/objects\/([0-9a-f]{2})\/([0-9a-f]{38})$/;
const REF_PATH = /^\/store\.git\/(refs(?:\/[\w-]+)+)$/;

/**
 * Shows the store to isomorphic-git as a repository of loose objects and loose refs, the journal
 * included. Spread {@link options} into any of its calls.
 *
 * The objects that it writes stay in memory until {@link saveTo} puts them in a transaction. It
 * cannot move refs, because it has no compare-and-swap: pass `noUpdateBranch`.
 */
export class GitAdapter {
  readonly options: { fs: PromiseFsClient; gitdir: string };
  readonly #store: RefReader;
  readonly #written = new Map<Oid, GitObject>();

  constructor(store: RefReader) {
    this.#store = store;
    const promises = {
      ...emptyRepository(GIT_DIR),
      readFile: (path: string, options?: string | { encoding?: string }) =>
        later(() => {
          const bytes = this.#readFile(path);
          const encoding = typeof options === "string" ? options : options?.encoding;
          return encoding ? bytes.toString() : bytes;
        }),
      writeFile: (path: string, bytes: Uint8Array) => later(() => this.#writeFile(path, bytes)),
    };
    this.options = { fs: { promises }, gitdir: GIT_DIR };
  }

  saveTo(draft: Draft): void {
    for (const { type, data } of this.#written.values()) draft.write(type, data);
  }

  #readFile(path: string): Buffer {
    const oid = oidOf(path);
    if (oid) return encodeLoose(this.#written.get(oid) ?? this.#store.read(oid));
    const name = REF_PATH.exec(path)?.[1];
    const target = name && this.#store.ref(name);
    if (!target) throw systemError("ENOENT", path);
    return Buffer.from(`${target}\n`);
  }

  #writeFile(path: string, bytes: Uint8Array): void {
    const oid = oidOf(path);
    if (!oid) throw systemError("EROFS", path);
    this.#written.set(oid, decodeLoose(bytes));
  }
}

/** The calls that isomorphic-git requires of a file system, for one that holds only `gitDir`. */
export function emptyRepository(gitDir: string) {
  const refuse = (path: string) => Promise.reject(systemError("EROFS", path));
  const absent = (path: string) => Promise.reject(systemError("ENOENT", path));
  const folder = { isDirectory: () => true, isFile: () => false, isSymbolicLink: () => false };
  // Objects are said to be absent, so that each one that isomorphic-git makes is written.
  const stat = (path: string) => (path === gitDir ? Promise.resolve(folder) : absent(path));
  return {
    readFile: absent,
    writeFile: refuse,
    stat,
    lstat: stat,
    readdir: () => Promise.resolve([]),
    mkdir: () => Promise.resolve(),
    readlink: absent,
    unlink: refuse,
    rmdir: refuse,
    symlink: refuse,
  };
}

function oidOf(path: string): Oid | undefined {
  return OBJECT_PATH.exec(path)?.slice(1).join("");
}

/** Turns a throw into a rejection, as `fs.promises` does. */
function later<T>(work: () => T): Promise<T> {
  return Promise.resolve().then(work);
}

function systemError(code: string, path: string): Error {
  return Object.assign(new Error(`${code}: ${path}`), { code });
}
