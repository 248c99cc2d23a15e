import fs from "node:fs";
import { tryLock, unlock } from "fs-native-extensions";
import type { Disk, DiskFile, FileStat, OpenMode } from "./disk.ts";

const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC } = fs.constants;

const FLAGS: Record<OpenMode, number> = {
  read: O_RDONLY,
  update: O_RDWR,
  create: O_RDWR | O_CREAT | O_EXCL,
  ensure: O_RDWR | O_CREAT,
  replace: O_RDWR | O_CREAT | O_TRUNC,
};

/** The real file system. */
export const nodeDisk: Disk = {
  open: (path, mode) => openFile(fs.openSync(path, FLAGS[mode], 0o600)),
  stat(path) {
    const stats = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && fileStat(stats);
  },
  list: (folder) =>
    fs
      .readdirSync(folder, { withFileTypes: true })
      .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() })),
  makeFolder: (path) => fs.mkdirSync(path, 0o700),
  rename: fs.renameSync,
  remove: fs.unlinkSync,
  removeFolder: (path) => fs.rmdirSync(path),
  freeBytes(path) {
    const { bavail, bsize } = fs.statfsSync(path);
    return bavail * bsize;
  },
  syncFolder(path) {
    const fd = fs.openSync(path, O_RDONLY);
    try {
      fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  },
};

function openFile(fd: number): DiskFile {
  return {
    read(position, length) {
      const buffer = Buffer.allocUnsafe(length);
      let filled = 0;
      while (filled < length) {
        const count = fs.readSync(fd, buffer, filled, length - filled, position + filled);
        if (count === 0) return buffer.subarray(0, filled);
        filled += count;
      }
      return buffer;
    },
    write(position, data) {
      for (let done = 0; done < data.length;) {
        done += fs.writeSync(fd, data, done, data.length - done, position + done);
      }
    },
    sync: () => fs.fdatasyncSync(fd),
    stat: () => fileStat(fs.fstatSync(fd, { bigint: true })),
    tryLock: (mode) => tryLock(fd, { shared: mode === "shared" }),
    unlock: () => unlock(fd),
    close: () => fs.closeSync(fd),
  };
}

function fileStat({ ino, size, mtimeMs }: fs.BigIntStats): FileStat {
  return { inode: ino, size: Number(size), modifiedMs: Number(mtimeMs) };
}
