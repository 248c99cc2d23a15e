import { join } from "node:path";
import { readFile, withFile, writeSynced } from "../../src/store/disk/files.ts";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { scratchFolder } from "../support/scratch.js";
import { SimulatedDisk } from "../support/simulated-disk.js";

const bytes = (text) => Buffer.from(text);
const failsWith = (code) => expect.objectContaining({ code, errno: expect.any(Number) });

describe.each([
  ["the real disk", () => [nodeDisk, scratchFolder()]],
  ["the simulated disk", () => [new SimulatedDisk(), "/"]],
])("%s", (_, create) => {
  let disk, root, path;
  beforeEach(() => {
    [disk, root] = create();
    path = join(root, "file");
  });

  test("reads what was written, zeros in a gap, and less at the end", () => {
    withFile(disk, path, "create", (file) => {
      file.write(0, bytes("ab"));
      file.write(4, bytes("cd"));
      expect(file.read(1, 100).toString()).toBe("b\0\0cd");
      expect(file.read(9, 4)).toHaveLength(0);
      expect(file.stat()).toMatchObject({ size: 6, inode: disk.stat(path).inode });
    });
  });

  test("each open mode makes, keeps, empties or refuses the file", () => {
    expect(() => disk.open(path, "read")).toThrow(failsWith("ENOENT"));
    expect(() => disk.open(path, "update")).toThrow(failsWith("ENOENT"));
    withFile(disk, path, "ensure", (file) => file.write(0, bytes("kept")));
    expect(() => disk.open(path, "create")).toThrow(failsWith("EEXIST"));
    expect(withFile(disk, path, "ensure", (file) => file.stat().size)).toBe(4);
    withFile(disk, path, "read", (file) => {
      expect(() => file.write(0, bytes("x"))).toThrow(failsWith("EBADF"));
    });
    expect(withFile(disk, path, "replace", (file) => file.stat().size)).toBe(0);
  });

  test("an open file outlives being replaced and removed", () => {
    writeSynced(disk, path, bytes("old"));
    writeSynced(disk, `${path}.new`, bytes("new"));
    withFile(disk, path, "read", (file) => {
      disk.rename(`${path}.new`, path);
      expect(readFile(disk, path).toString()).toBe("new");
      expect(disk.stat(path).inode).not.toBe(file.stat().inode);
      disk.remove(path);
      expect(file.read(0, 3).toString()).toBe("old");
    });
    expect(disk.list(root)).toEqual([]);
    expect(disk.stat(path)).toBeUndefined();
    expect(() => disk.remove(path)).toThrow(failsWith("ENOENT"));
  });

  test("folders are made one at a time, and listed as folders", () => {
    expect(() => disk.makeFolder(join(root, "a/b"))).toThrow(failsWith("ENOENT"));
    expect(() => disk.list(join(root, "a"))).toThrow(failsWith("ENOENT"));
    expect(() => disk.syncFolder(join(root, "a"))).toThrow(failsWith("ENOENT"));
    disk.makeFolder(join(root, "a"));
    expect(() => disk.makeFolder(join(root, "a"))).toThrow(failsWith("EEXIST"));
    expect(disk.list(root)).toEqual([{ name: "a", isFolder: true }]);
  });

  test("a lock belongs to one open file, and ends with it", () => {
    const [first, second, third] = [1, 2, 3].map(() => disk.open(path, "ensure"));
    expect([first.tryLock("exclusive"), first.tryLock("exclusive")]).toEqual([true, true]);
    third.close();
    expect([second.tryLock("exclusive"), second.tryLock("shared")]).toEqual([false, false]);
    first.unlock();
    expect([second.tryLock("shared"), first.tryLock("shared")]).toEqual([true, true]);
    expect(second.tryLock("exclusive")).toBe(false);
    first.close();
    expect(second.tryLock("exclusive")).toBe(true);
    second.close();
  });
});

describe("a simulated crash", () => {
  const outcomes = (disk, describe) =>
    new Set(Array.from({ length: 200 }, (_, seed) => describe(disk.afterPowerCut(seed))));

  function diskWith(content) {
    const disk = new SimulatedDisk();
    writeSynced(disk, "/file", bytes(content));
    disk.syncFolder("/");
    return disk;
  }

  test("drops, keeps or tears unsynced sectors", () => {
    const disk = diskWith("o".repeat(1024));
    disk.open("/file", "update").write(0, bytes("n".repeat(1024)));
    const sectors = (survivor) => readFile(survivor, "/file").toString("latin1", 511, 513);
    expect(outcomes(disk, sectors)).toEqual(new Set(["oo", "on", "no", "nn"]));
  });

  test("may show zeros or garbage where a file grew", () => {
    const disk = diskWith("");
    disk.open("/file", "update").write(0, bytes("new!"));
    const found = outcomes(disk, (survivor) => readFile(survivor, "/file").toString("latin1"));
    expect([...found]).toEqual(expect.arrayContaining(["", "ne", "new!", "\0\0\0\0"]));
    expect(found.size).toBeGreaterThan(10);
  });

  test("keeps or undoes each unsynced change of a name, and never half of a rename", () => {
    const disk = diskWith("x");
    disk.rename("/file", "/moved");
    disk.makeFolder("/folder");
    const names = (survivor) => String(survivor.list("/").map(({ name }) => name));
    expect(outcomes(disk, names)).toEqual(
      new Set(["file", "moved", "file,folder", "moved,folder"]),
    );
  });

  test("by a kill keeps unsynced data, still at risk, and frees the locks", () => {
    const disk = diskWith("old");
    const file = disk.open("/file", "update");
    file.tryLock("exclusive");
    file.write(0, bytes("new"));
    const killed = disk.afterKill();
    expect(killed.open("/file", "update").tryLock("exclusive")).toBe(true);
    expect(readFile(killed, "/file").toString()).toBe("new");
    expect(readFile(killed.afterPowerCut(0), "/file").toString()).toBe("old");
  });

  test("loses what a failed sync left behind, even after a sync that succeeds", () => {
    const disk = diskWith("old");
    const file = disk.open("/file", "update");
    file.write(0, bytes("new"));
    disk.failCall(0, "EIO");
    expect(() => file.sync()).toThrow(failsWith("EIO"));
    file.sync();
    expect(outcomes(disk, (survivor) => `${readFile(survivor, "/file")}`)).toEqual(
      new Set(["old"]),
    );
  });
});
