import { dirname } from "node:path";
import { ReverieError, unlessMissing } from "../../base/errors.ts";
import type { Disk, DiskFile, FileStat } from "../disk/disk.ts";
import { replaceFile, withFile } from "../disk/files.ts";
import { tooNew } from "../format.ts";
import { DAMAGE_HINT, type Oid } from "../objects/object.ts";
import { EndMark, fallsShort, readEnd } from "./end-mark.ts";
import {
  claimedLength,
  decodeHeader,
  encodeRecord,
  follows,
  FRAME_BYTES,
  HEADER_BYTES,
  intactRecord,
  JOURNAL_VERSION,
  newGeneration,
  noChanges,
  replays,
  tailAfter,
  type Changes,
  type HeldParts,
  type Tail,
} from "./record.ts";

/** Overwriting zeros needs no change of file size, which makes a sync about twice as fast. */
const FIRST_ALLOTMENT = 16 << 10;
const LARGEST_ALLOTMENT = 1 << 20;
/** From this size on, writing a record twice, first as zeros, costs more than growing the file. */
const UNALLOTTED_RECORD = 48 << 10;

/** One generation of the journal: an open file, and what this process has read of it. */
export class Journal {
  readonly changes: Changes = noChanges();
  readonly #disk: Disk;
  readonly #path: string;
  readonly #file: DiskFile;
  readonly #header: Buffer;
  readonly #endMark: EndMark;
  readonly #held: HeldParts = new Map();
  #tail: Tail;
  #folder: FileStat | undefined;
  /** Opened by the first write, so that reading needs no write access. */
  #writable: DiskFile | undefined;
  /** What lies before this offset is known to be durable. */
  #synced = 0;
  #allotted = 0;
  /** Whether bytes that are no record may follow the tail. */
  #torn = false;

  constructor(disk: Disk, path: string) {
    this.#disk = disk;
    this.#path = path;
    this.#endMark = new EndMark(disk, path);
    this.#file = disk.open(path, "read");
    try {
      this.#header = this.#file.read(0, HEADER_BYTES);
      const header = decodeHeader(this.#header);
      if (!header) throw this.#damagedAt(0);
      if (header.version > JOURNAL_VERSION)
        throw tooNew("journal", header.version, JOURNAL_VERSION);
      this.#tail = header.tail;
      this.#readToEnd();
    } catch (error) {
      this.#file.close();
      throw error;
    }
  }

  /** Durably replaces the journal at `path` by a new generation that holds only `carried`. */
  static start(disk: Disk, path: string, carried: Changes = noChanges()): void {
    const { header, tail } = newGeneration();
    const record = carried.refs.size > 0 ? encodeRecord(carried, tail) : Buffer.alloc(0);
    const zeros = Buffer.alloc(FIRST_ALLOTMENT - HEADER_BYTES);
    replaceFile(disk, path, Buffer.concat([header, record, zeros]));
    const mark = new EndMark(disk, path);
    mark.write({ generation: tail.generation, offset: tail.offset + record.length });
    mark.close();
  }

  /** For a store that has no journal: throws if it had one with records in it. */
  static checkNotLost(disk: Disk, path: string): void {
    // A first writer may have made both since.
    if (fallsShort(undefined, readEnd(disk, path)) && !disk.stat(path))
      throw new ReverieError("DAMAGED", `The journal ${path} is missing.`, { hint: DAMAGE_HINT });
  }

  /** Bytes in use. */
  get size(): number {
    return this.#tail.offset;
  }

  /**
   * Whether this is still the file at the journal's path. Once a file's times have been looked at,
   * Linux records those of its next write, which makes that sync half as slow again. So the file
   * itself is asked for its inode only when its folder has changed; that time is too coarse to
   * show every fold, but the header does.
   */
  get isCurrent(): boolean {
    const read = (file: DiskFile) => file.read(0, HEADER_BYTES);
    if (!unlessMissing(() => withFile(this.#disk, this.#path, "read", read))?.equals(this.#header))
      return false;
    const folder = this.#disk.stat(dirname(this.#path));
    if (folder?.inode === this.#folder?.inode && folder?.modifiedMs === this.#folder?.modifiedMs)
      return true;
    if (this.#disk.stat(this.#path)?.inode !== this.#file.stat().inode) return false;
    this.#folder = folder;
    return true;
  }

  /** Reads the records that other writers added. It needs no lock. */
  catchUp(): void {
    for (;;) {
      const { offset, generation } = this.#tail;
      const frame = this.#file.read(offset, FRAME_BYTES);
      if (isZero(frame)) return;
      const length = Math.min(claimedLength(frame, generation) ?? 0, LARGEST_ALLOTMENT);
      this.#replay(this.#file.read(offset, length));
      // Anything but a small, whole record calls for a look at all the rest.
      if (this.#tail.offset === offset) {
        this.#readToEnd();
        return;
      }
    }
  }

  /** Makes `changes` durable as one record. Call it under the journal lock, caught up. */
  append(changes: Changes): void {
    const file = this.#prepareToWrite();
    const record = encodeRecord(changes, this.#tail, this.#held);
    const end = this.#tail.offset + record.length;
    if (end > this.#allotted && record.length < UNALLOTTED_RECORD) this.#allot(file, end);
    this.#torn = true;
    this.#write(file, record);
    this.#sync(file);
    this.#torn = false;

    this.#tail = tailAfter(record, this.#tail);
    this.#synced = end;
    this.#endMark.write(this.#tail);
    for (const [oid, object] of changes.objects) {
      this.changes.objects.set(oid, object);
      if (object.parts) this.#hold(oid, object.data, object.parts);
    }
    for (const [name, oid] of changes.refs) this.changes.refs.set(name, oid);
  }

  /**
   * Makes all that was read durable. A writer may have died between its write and its sync, and
   * nothing that builds on its record may outlive that record.
   */
  syncWhatWasRead(): DiskFile {
    if (!this.#writable) {
      // Whoever started this generation may have died before its name was durable.
      this.#disk.syncFolder(dirname(this.#path));
      this.#writable = this.#disk.open(this.#path, "update");
      this.#synced = HEADER_BYTES;
    }
    if (this.#synced < this.#tail.offset) this.#sync(this.#writable);
    this.#synced = this.#tail.offset;
    return this.#writable;
  }

  close(): void {
    this.#file.close();
    this.#writable?.close();
    this.#endMark.close();
  }

  #hold(oid: Oid, data: Buffer, parts: Buffer[]): void {
    let start = 0;
    for (const part of parts) {
      this.#held.set(part, { oid, start });
      start += part.length;
    }
    this.#held.set(data, { oid, start: 0 });
  }

  #readToEnd(): void {
    const end = readEnd(this.#disk, this.#path);
    for (;;) {
      const rest = this.#replay(this.#readRest());
      if (fallsShort(this.#tail, end)) throw this.#damagedAt(this.#tail.offset);
      this.#torn = !isZero(rest);
      if (!this.#torn || !this.#holdsLaterRecord(rest)) return;
      // A later record is written only once this one is whole. If a second look still finds it
      // broken, this was no write in progress.
      const broken = this.#tail.offset;
      this.#replay(this.#readRest());
      if (this.#tail.offset === broken) throw this.#damagedAt(broken);
    }
  }

  #readRest(): Buffer {
    const { offset } = this.#tail;
    return this.#file.read(offset, Math.max(0, this.#file.stat().size - offset));
  }

  /** Takes in the records that `bytes` start with, and returns what is left. */
  #replay(bytes: Buffer): Buffer {
    for (;;) {
      const record = intactRecord(bytes, this.#tail.offset, this.#tail.generation);
      if (!record) return bytes;
      if (!follows(record, this.#tail) || !replays(record, this.changes))
        throw this.#damagedAt(this.#tail.offset);
      this.#tail = tailAfter(record, this.#tail);
      bytes = bytes.subarray(record.length);
    }
  }

  #holdsLaterRecord(rest: Buffer): boolean {
    const { generation, offset } = this.#tail;
    for (let at = rest.indexOf(generation, 1); at > 0; at = rest.indexOf(generation, at + 1)) {
      if (intactRecord(rest.subarray(at), offset + at, generation)) return true;
    }
    return false;
  }

  #prepareToWrite(): DiskFile {
    const file = this.syncWhatWasRead();
    const torn = this.#torn ? this.#readRest() : undefined;
    if (torn && !isZero(torn)) {
      // Never acknowledged, unless the end mark lags and the disk damaged it: so keep a copy.
      const { generation, offset } = this.#tail;
      const used = torn.subarray(0, torn.findLastIndex((byte) => byte !== 0) + 1);
      replaceFile(this.#disk, `${this.#path}.torn-${generation.toString("hex")}-${offset}`, used);
      file.write(offset, Buffer.alloc(used.length));
    }
    return file;
  }

  /** A write that fails is erased in place, since setting it aside would take room on a full disk. */
  #write(file: DiskFile, record: Buffer): void {
    const { offset } = this.#tail;
    try {
      file.write(offset, record);
    } catch (error) {
      file.write(
        offset,
        Buffer.alloc(Math.min(record.length, Math.max(0, file.stat().size - offset))),
      );
      throw error;
    }
  }

  #sync(file: DiskFile): void {
    try {
      file.sync();
    } catch (cause) {
      try {
        // Other processes see these bytes and will build on them. Writing them again makes their
        // pages dirty, so that the next writer's sync has to store them or fail too.
        file.write(this.#synced, file.read(this.#synced, file.stat().size - this.#synced));
      } catch {
        // The first failure is the one to report.
      }
      throw new SyncFailure("The journal could not be synced", { cause });
    }
  }

  #allot(file: DiskFile, end: number): void {
    const { size } = file.stat();
    const wanted = end > size ? end + Math.min(end, LARGEST_ALLOTMENT) : size;
    for (let at = size; at < wanted; at += ZEROS.length)
      file.write(at, ZEROS.subarray(0, wanted - at));
    this.#allotted = wanted;
  }

  #damagedAt(offset: number): ReverieError {
    return new ReverieError("DAMAGED", `The journal ${this.#path} is damaged at byte ${offset}.`, {
      hint: DAMAGE_HINT,
    });
  }
}

/** After a failed sync the kernel may call lost pages clean, so a later sync would prove nothing. */
export class SyncFailure extends Error {}

const ZEROS = Buffer.alloc(256 << 10);

function isZero(bytes: Buffer): boolean {
  for (let start = 0; start < bytes.length; start += ZEROS.length) {
    const length = Math.min(ZEROS.length, bytes.length - start);
    if (ZEROS.compare(bytes, start, start + length, 0, length) !== 0) return false;
  }
  return true;
}
