// Workspace files are not on the simulated disk, so this watches the real calls.
import fs from "node:fs";
import { failure } from "../support/library.js";
import { systemError } from "../support/simulated-disk.js";
import { newProject, shell, write } from "../tools/support.js";
import { treeOf, turnOf } from "./support.js";

afterEach(() => jest.restoreAllMocks());

/** Calls `listener` with the inode of each folder that is about to be synced. */
function onFolderSync(listener) {
  const { fsyncSync } = fs;
  jest.spyOn(fs, "fsyncSync").mockImplementation((descriptor) => {
    const stats = fs.fstatSync(descriptor);
    if (stats.isDirectory()) listener(stats.ino);
    fsyncSync(descriptor);
  });
}

test("a write and a rewind sync the folders whose names they change", async () => {
  const { reverie, session, root } = await newProject({ "sub/kept": "kept" });
  const synced = [];
  onFolderSync((inode) => synced.push(inode));
  const { ino } = fs.statSync(`${root}/sub`);

  await turnOf(reverie, session, [write("sub/new", "new")]);
  expect(synced.splice(0)).toContain(ino);
  await reverie.rewind(session);
  expect(synced).toContain(ino);
});

test("a rewind whose folder cannot be synced is rolled back", async () => {
  const { reverie, session, root } = await newProject({});
  await turnOf(reverie, session, [write("new", "new")]);
  const failing = new Set([fs.statSync(root).ino]);
  onFolderSync((inode) => {
    if (failing.delete(inode)) throw systemError("EIO", root);
  });

  await expect(reverie.rewind(session)).rejects.toEqual(failure("IO", root));
  expect([treeOf(root), session.turns]).toEqual([{ new: "new" }, 1]);
});

test("a rewind that fills the disk is rolled back, although it took the room that it had freed", async () => {
  const large = "x".repeat(1000);
  const { reverie, session, root } = await newProject({ a: "", b: large, c: large });
  await turnOf(reverie, session, [shell("cp b a; : > b; : > c")]);
  const before = treeOf(root);
  const { writeFileSync } = fs;
  jest.spyOn(fs, "writeFileSync").mockImplementation((file, bytes, options) => {
    const used = Object.values(treeOf(root)).join("").length;
    if (typeof file === "number" && used + bytes.length > 1500) throw systemError("ENOSPC", root);
    writeFileSync(file, bytes, options);
  });

  await expect(reverie.rewind(session)).rejects.toEqual(failure("DISK_FULL"));
  expect(treeOf(root)).toEqual(before);
});
