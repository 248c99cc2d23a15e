// A Disk in memory that knows what has been synced. Killing a real process leaves the page cache
// intact, so only a disk like this one can expose a missing sync.
import { createHash, hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { basename, dirname, join } from "node:path";

const SECTOR = 512;
const PAGE = 4096;

/** The calls, as `onCall` names them, before which a crash can leave something new. */
export const CHANGES_THE_DISK = /^(openToWrite|write|sync|syncFolder|makeFolder|rename|remove)$/;

/** `length` bytes that depend only on `seed`, and do not compress. */
export function seededBytes(seed, length) {
  return createHash("shake128", { outputLength: length }).update(String(seed)).digest();
}

export function systemError(code, path) {
  return Object.assign(new Error(`${code}: ${path}`), { code, errno: -constants.errno[code] });
}

/**
 * One machine's disk. Each store opened on it stands for a process. A crash leaves this disk as it
 * is and returns another, so one run can be crashed at every step and in many ways.
 */
export class SimulatedDisk {
  /** Runs before each call takes effect, and can fail it by throwing. */
  onCall = () => {};
  openFiles = 0;
  free = Infinity;
  #root;

  constructor(root = new Folder()) {
    this.#root = root;
  }

  /** The disk once every process is killed: locks are gone, and unsynced data is still at risk. */
  afterKill() {
    return new SimulatedDisk(this.#root.copy(new Map()));
  }

  /** The disk after a power cut. Seed 0 loses all that was unsynced; others lose some of it. */
  afterPowerCut(seed) {
    return new SimulatedDisk(this.#root.survivor(new Chance(seed)));
  }

  /** Fails the `nth` call from now, counting from 0. The result says which call that was. */
  failCall(nth, code) {
    const failure = { call: undefined };
    this.onCall = (call, path) => {
      if (nth-- !== 0) return;
      failure.call = `${call} ${path}`;
      throw systemError(code, path);
    };
    return failure;
  }

  /** The bytes of each file below the folder `path`, by its path from there. A folder has `null`. */
  filesBelow(path) {
    const below = (folder, prefix) =>
      [...folder.entries].flatMap(([name, node]) =>
        node instanceof Folder
          ? [[`${prefix}${name}/`, null], ...below(node, `${prefix}${name}/`)]
          : [[prefix + name, node.cached]],
      );
    const folder = this.#find(path);
    return new Map(folder ? below(folder, "") : []);
  }

  /** Equal for folders that hold the same, apart from the paths that `ignored` matches. */
  digest(path, ignored) {
    const files = [...this.filesBelow(path)].filter(([name]) => !ignored.test(name));
    const lines = files.map(([name, bytes]) => `${name} ${bytes && digestOf(bytes)}`);
    return hash("sha1", lines.sort().join("\n"));
  }

  /** Copies the simulated folder `path` to the real folder `destination`. */
  copyOut(path, destination) {
    mkdirSync(destination, { recursive: true });
    for (const [name, node] of this.#folder(path).entries) {
      if (node instanceof Folder) this.copyOut(join(path, name), join(destination, name));
      else writeFileSync(join(destination, name), node.cached);
    }
  }

  open(path, mode) {
    this.onCall(mode === "read" ? "open" : "openToWrite", path);
    const folder = this.#folder(dirname(path));
    let file = folder.entries.get(basename(path));
    if (file && mode === "create") throw systemError("EEXIST", path);
    if (file instanceof Folder) throw systemError("EISDIR", path);
    if (!file) {
      if (mode === "read" || mode === "update") throw systemError("ENOENT", path);
      folder.change([basename(path), (file = new File())]);
    }
    if (mode === "replace") file.cached = Buffer.alloc(0);
    return this.#handle(file, path, mode !== "read");
  }

  stat(path) {
    this.onCall("stat", path);
    return this.#find(path)?.stat();
  }

  list(path) {
    this.onCall("list", path);
    const { entries } = this.#folder(path);
    return Array.from(entries, ([name, node]) => ({ name, isFolder: node instanceof Folder }));
  }

  makeFolder(path) {
    this.onCall("makeFolder", path);
    if (this.#find(path)) throw systemError("EEXIST", path);
    this.#folder(dirname(path)).change([basename(path), new Folder()]);
  }

  rename(from, to) {
    this.onCall("rename", to);
    const node = this.#existing(from);
    const [source, target] = [from, to].map((path) => this.#folder(dirname(path)));
    if (source === target) return target.change([basename(from), undefined], [basename(to), node]);
    // Each folder is synced by itself, so a power cut may leave both names or neither.
    target.change([basename(to), node]);
    source.change([basename(from), undefined]);
  }

  remove(path) {
    this.onCall("remove", path);
    this.#existing(path);
    this.#folder(dirname(path)).change([basename(path), undefined]);
  }

  removeFolder(path) {
    if (this.#folder(path).entries.size > 0) throw systemError("ENOTEMPTY", path);
    this.remove(path);
  }

  freeBytes(path) {
    this.onCall("freeBytes", path);
    return this.free;
  }

  syncFolder(path) {
    this.onCall("syncFolder", path);
    this.#folder(path).sync();
  }

  #handle(file, path, writable) {
    let isOpen = true;
    const begin = (call) => {
      if (!isOpen) throw new Error(`${call} on ${path} after it was closed`);
      if (call !== "close" && call !== "unlock") this.onCall(call, path);
    };
    const handle = {
      read(position, length) {
        begin("read");
        return Buffer.from(file.cached.subarray(position, position + length));
      },
      write(position, data) {
        if (!writable) throw systemError("EBADF", path);
        // The kernel copies a page at a time, so a kill or a full disk can stop it part way.
        const firstPage = PAGE - (position % PAGE);
        begin("write");
        file.write(position, data.subarray(0, firstPage));
        if (data.length <= firstPage) return;
        begin("write");
        file.write(position + firstPage, data.subarray(firstPage));
      },
      sync() {
        try {
          begin("sync");
          file.sync();
        } finally {
          // As on Linux, pages that could not be written count as clean all the same.
          file.dirty.clear();
        }
      },
      stat() {
        begin("stat");
        return file.stat();
      },
      tryLock(mode) {
        begin("tryLock");
        for (const [holder, held] of file.locks) {
          if (holder !== handle && (held === "exclusive" || mode === "exclusive")) return false;
        }
        file.locks.set(handle, mode);
        return true;
      },
      unlock() {
        begin("unlock");
        file.locks.delete(handle);
      },
      close: () => {
        begin("close");
        file.locks.delete(handle);
        isOpen = false;
        this.openFiles--;
      },
    };
    this.openFiles++;
    return handle;
  }

  #find(path) {
    const names = path.split("/").filter(Boolean);
    return names.reduce((node, name) => node?.entries?.get(name), this.#root);
  }

  #existing(path) {
    const node = this.#find(path);
    if (!node) throw systemError("ENOENT", path);
    return node;
  }

  #folder(path) {
    const node = this.#existing(path);
    if (!(node instanceof Folder)) throw systemError("ENOTDIR", path);
    return node;
  }
}

const digests = new WeakMap();

function digestOf(bytes) {
  if (!digests.has(bytes)) digests.set(bytes, hash("sha1", bytes));
  return digests.get(bytes);
}

let lastInode = 0n;

/** Its buffers are replaced and never changed, so that copies can share them. */
class File {
  inode = ++lastInode;
  modifiedMs = Date.now();
  locks = new Map();

  constructor(durable = Buffer.alloc(0), cached = durable, dirtySectors = []) {
    this.durable = durable;
    this.cached = cached;
    this.dirty = new Set(dirtySectors);
  }

  stat() {
    return { inode: this.inode, size: this.cached.length, modifiedMs: this.modifiedMs };
  }

  write(position, data) {
    const end = position + data.length;
    this.cached = Buffer.concat([this.cached], Math.max(end, this.cached.length));
    this.cached.set(data, position);
    this.modifiedMs = Date.now();
    for (let at = position - (position % SECTOR); at < end; at += SECTOR) this.dirty.add(at);
  }

  sync() {
    this.durable = this.#writtenOver(Buffer.alloc(this.cached.length), () => true);
  }

  copy() {
    return new File(this.durable, this.cached, this.dirty);
  }

  survivor(chance) {
    const [before, after] = [this.durable.length, this.cached.length];
    if (this.dirty.size === 0 && before === after) return new File(this.durable);
    const size = chance.pick([before, after, after, (before + after) >> 1]);
    const blank = chance.pick([Buffer.alloc(size), seededBytes(chance.next(), size)]);
    return new File(this.#writtenOver(blank, chance.fate()));
  }

  #writtenOver(blocks, arrives) {
    this.durable.copy(blocks);
    for (const start of this.dirty) {
      const inBoth = start < blocks.length && start < this.cached.length;
      if (inBoth && arrives()) this.cached.copy(blocks, start, start, start + SECTOR);
    }
    return blocks;
  }
}

class Folder {
  inode = ++lastInode;
  entries = new Map();
  durable = new Map();
  /** Each is a list of `[name, node]` that survives whole or not at all, as a rename does. */
  unsynced = [];

  stat() {
    return { inode: this.inode, size: 0, modifiedMs: 0 };
  }

  change(...change) {
    applyChange(this.entries, change);
    this.unsynced.push(change);
  }

  sync() {
    this.durable = new Map(this.entries);
    this.unsynced = [];
  }

  copy(copies) {
    const copyEntry = ([name, node]) => {
      if (node && !copies.has(node)) copies.set(node, node.copy(copies));
      return [name, copies.get(node)];
    };
    return Object.assign(new Folder(), {
      entries: new Map(Array.from(this.entries, copyEntry)),
      durable: new Map(Array.from(this.durable, copyEntry)),
      unsynced: this.unsynced.map((change) => change.map(copyEntry)),
    });
  }

  survivor(chance) {
    const entries = new Map(this.durable);
    for (const change of this.unsynced.filter(chance.fate())) applyChange(entries, change);
    const folder = new Folder();
    for (const [name, node] of entries) folder.entries.set(name, node.survivor(chance));
    folder.sync();
    return folder;
  }
}

function applyChange(entries, change) {
  for (const [name, node] of change) {
    if (node) entries.set(name, node);
    else entries.delete(name);
  }
}

/** Seeded choices. Seed 0 always takes the first option. */
class Chance {
  #state;

  constructor(seed) {
    this.#state = seed === 0 ? 0 : seededBytes(seed, 4).readUInt32BE() >>> 2;
  }

  next() {
    return (this.#state = (this.#state * 48271) % 0x7fffffff);
  }

  pick(options) {
    return options[this.next() % options.length];
  }

  /** Decides for one file or folder: its unsynced parts are all lost, all kept, or each tossed. */
  fate() {
    const toss = () => this.pick([false, true]);
    return this.pick([() => false, () => true, toss, toss]);
  }
}
