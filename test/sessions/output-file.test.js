import { execFileSync } from "node:child_process";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { writeOutputFile } from "../../src/index.ts";
import { failure } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

let folder, path, other;
beforeEach(() => {
  folder = scratchFolder("output");
  [path, other] = [join(folder, "out.md"), join(folder, "other.md")];
  writeFileSync(other, "other");
});
afterEach(() => expect(readdirSync(folder).filter((name) => !name.endsWith(".md"))).toEqual([]));

const read = (file) => readFileSync(file, "utf8");

function* withPause(act) {
  yield "new ";
  act();
  yield "text";
}

test("a new file is private", async () => {
  await writeOutputFile(path, ["one ", "", "twö"]);
  expect([read(path), statSync(path).mode & 0o777]).toEqual(["one twö", 0o600]);
});

test("a file is replaced in one step, and keeps its permissions", async () => {
  writeFileSync(path, "old", { mode: 0o640 });
  const { mode } = statSync(path);
  await writeOutputFile(
    path,
    withPause(() => expect(read(path)).toBe("old")),
  );
  expect([read(path), statSync(path).mode]).toEqual(["new text", mode]);
});

test.each([
  ["a symlink", () => symlinkSync(other, path)],
  ["a dangling symlink", () => symlinkSync(join(folder, "nowhere"), path)],
  ["a folder", () => mkdirSync(path)],
  ["a FIFO", () => execFileSync("mkfifo", [path])],
])("%s is left alone", async (_, make) => {
  make();
  const { ino } = lstatSync(path);
  await expect(writeOutputFile(path, ["new"])).rejects.toEqual(failure("UNSAFE", path));
  expect([lstatSync(path).ino, read(other)]).toEqual([ino, "other"]);
});

test.each([
  ["swapped", () => renameSync(other, path)],
  ["edited", () => writeFileSync(path, "other")],
  ["turned into a symlink", () => [rmSync(path), symlinkSync(other, path)]],
])("a file that is %s meanwhile is left alone", async (_, change) => {
  writeFileSync(path, "old");
  await expect(writeOutputFile(path, withPause(change))).rejects.toEqual(failure("CONFLICT"));
  expect(read(path)).toBe("other");
});

test("a file that appears meanwhile is left alone", async () => {
  await expect(
    writeOutputFile(
      path,
      withPause(() => renameSync(other, path)),
    ),
  ).rejects.toEqual(failure("CONFLICT"));
  expect(read(path)).toBe("other");
});

test("a failure midway leaves the old file", async () => {
  const fail = () => {
    throw new Error("The source broke");
  };
  await expect(writeOutputFile(other, withPause(fail))).rejects.toThrow("The source broke");
  expect(read(other)).toBe("other");
});

test("a missing folder is named", async () => {
  for (const missing of [path, other]) {
    await expect(writeOutputFile(join(missing, "a.md"), ["x"])).rejects.toEqual(
      failure("NOT_FOUND", missing),
    );
  }
});
