/**
 * How a sweep tells other processes of itself, and what they do about it. It writes the notice and
 * starts a new generation of the journal in one hold of the journal lock, so a writer need look
 * only when the generation changes.
 *
 *     notice = 8 random bytes, then 4 bytes for each object that is about to be dropped
 */

import { randomBytes } from "node:crypto";
import { ReverieError } from "../../base/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { readFile, replaceFile, withFile } from "../disk/files.ts";
import type { Changes } from "../journal/record.ts";
import type { Oid } from "../objects/object.ts";
import { linksOf } from "../objects/reachable.ts";
import type { ObjectFiles } from "../packs/object-files.ts";

const TOKEN_BYTES = 8;
const MARK_BYTES = 4;

/** The start of an id is enough: a false match costs only a closer look. */
const markOf = (oid: Oid) => parseInt(oid.slice(0, 7), 16);

export function postNotice(disk: Disk, path: string, doomed: readonly Oid[]): void {
  const marks = Buffer.alloc(doomed.length * MARK_BYTES);
  for (const [row, oid] of doomed.entries()) marks.writeUInt32BE(markOf(oid), row * MARK_BYTES);
  replaceFile(disk, path, Buffer.concat([randomBytes(TOKEN_BYTES), marks]));
}

/** Keeps this process from naming an object that a sweep has dropped since it learned the id. */
export class SweepWatch {
  readonly #disk: Disk;
  readonly #path: string;
  readonly #files: ObjectFiles;
  #token: string | undefined;
  #hasSeenSweep = false;
  #isUnfinished = false;
  #doomed: Set<number> | undefined;

  constructor(disk: Disk, path: string, files: ObjectFiles) {
    this.#disk = disk;
    this.#path = path;
    this.#files = files;
  }

  /** Changes when a sweep begins to drop objects, and when it ends. */
  get token(): string | undefined {
    return this.#token;
  }

  /** Call it after opening each generation of the journal. */
  look(): void {
    const start = this.#disk.stat(this.#path)
      ? withFile(this.#disk, this.#path, "read", (file) => file.read(0, TOKEN_BYTES + 1))
      : Buffer.alloc(0);
    const token = start.toString("hex", 0, TOKEN_BYTES);
    if (token === this.#token) return;
    if (this.#token !== undefined) {
      this.#hasSeenSweep = true;
      this.#files.forgetDropped();
    }
    this.#token = token;
    this.#isUnfinished = start.length > TOKEN_BYTES;
    this.#doomed = undefined;
  }

  /**
   * Throws `CONFLICT` unless all that `changes` lead to is there. Call it under the journal lock.
   * An object that is there has all of its own links, unless an unfinished sweep has doomed it.
   */
  check(changes: Changes, isJournalled: (oid: Oid) => boolean): void {
    if (!this.#hasSeenSweep && !this.#isUnfinished) return;
    if (this.#isUnfinished) this.#files.rescan();
    const tips = [...changes.refs.values()].filter((oid) => oid !== null);
    const links = new Set([...tips, ...[...changes.objects.values()].flatMap(linksOf)]);
    for (const oid of links) {
      if (changes.objects.has(oid) || isJournalled(oid)) continue;
      if (!this.#files.has(oid)) throw sweptMeanwhile();
      if (this.mayBeDoomed(oid)) for (const link of linksOf(this.#files.read(oid))) links.add(link);
    }
  }

  mayBeDoomed(oid: Oid): boolean {
    return this.#isUnfinished && (this.#doomed ??= this.#readDoomed()).has(markOf(oid));
  }

  #readDoomed(): Set<number> {
    const notice = readFile(this.#disk, this.#path) ?? Buffer.alloc(0);
    const doomed = new Set<number>();
    for (let at = TOKEN_BYTES; at + MARK_BYTES <= notice.length; at += MARK_BYTES)
      doomed.add(notice.readUInt32BE(at));
    return doomed;
  }
}

export function sweptMeanwhile(): ReverieError {
  return new ReverieError("CONFLICT", "A gc or purge has dropped what this write was built on.", {
    hint: "Nothing was written. Try again.",
  });
}
