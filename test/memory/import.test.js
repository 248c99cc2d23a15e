import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { failure, newWorld } from "../support/library.js";

function folderWith(files) {
  const world = newWorld();
  const folder = world.folder("notes");
  const write = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  return { world, memory: world.open().memory, folder, write };
}

const byFile = (memory) =>
  Object.fromEntries(memory.list().items.map((note) => [basename(note.source.path), note]));
const names = (files) => files.map(({ path }) => basename(path)).sort();

test("notes keep their type and description, however the file was saved", async () => {
  const { memory, folder } = folderWith({
    "MEMORY.md": "# Memory\n\n- [Role](role.md) — who they are\n",
    "role.md":
      "\ufeff---\r\nname: Role\r\ndescription: Their role\r\ntype: user\r\n---\r\n\r\nWrites Go.\r\n",
    "deep/tests.md":
      "---\ndescription: Tests: never mock\nmetadata:\n  type: feedback\n---\nUse a real database.",
    "plain.md": "No front matter.\n\n---\n\nStill the note.",
    "empty.md": "---\ntype: project\n---\n",
    "picture.png": "not a note",
    "huge.md": "x".repeat(40_000),
  });
  const report = await memory.import(folder);

  expect(byFile(memory)).toEqual({
    "role.md": expect.objectContaining({
      scope: "user",
      description: "Their role",
      content: "Writes Go.",
    }),
    "tests.md": expect.objectContaining({ type: "feedback", description: "Tests: never mock" }),
    "plain.md": expect.objectContaining({
      type: "project",
      content: "No front matter.\n\n---\n\nStill the note.",
    }),
  });
  expect(names(report.skipped)).toEqual(["MEMORY.md", "empty.md", "picture.png"]);
  expect(report.failed).toEqual([
    { path: join(folder, "huge.md"), reason: expect.stringContaining("32 KiB") },
  ]);
  await expect(memory.import(join(folder, "missing"))).rejects.toEqual(failure("NOT_FOUND"));
});

test("importing again brings changes, and leaves what was edited or forgotten here", async () => {
  const { memory, folder, write } = folderWith({
    "a.md": "a",
    "b.md": "b",
    "c.md": "c",
    "d.md": "d",
  });
  await memory.import(folder);
  expect((await memory.import(folder)).unchanged).toHaveLength(4);
  expect(memory.history().items).toMatchObject([{ kind: "import", summary: "Import 4 notes" }]);

  const notes = byFile(memory);
  await memory.edit(notes["b.md"], "b, edited here");
  await memory.forget(notes["c.md"].id);
  for (const name of ["a", "b", "c"]) write(`${name}.md`, `${name}, changed there`);
  const report = await memory.import(folder);

  expect(report).toMatchObject({ imported: [], updated: [notes["a.md"].id] });
  expect(names(report.skipped)).toEqual(["b.md", "c.md"]);
  expect(
    memory
      .list()
      .items.map(({ content }) => content)
      .sort(),
  ).toEqual(["a, changed there", "b, edited here", "d"]);
});

test("a file that stops being the user's leaves every other project", async () => {
  const { world, memory, folder, write } = folderWith({ "x.md": "---\ntype: user\n---\nshared" });
  await memory.import(folder);
  write("x.md", '---\ndescription: a: b: c\ntype: "project"\npinned: true\n---\nprivate');
  expect((await memory.import(folder)).updated).toHaveLength(1);
  expect(memory.list().items).toMatchObject([
    { scope: "project", content: "private", description: "a: b: c", pinned: true },
  ]);
  expect(world.open("other").memory.list().items).toEqual([]);
});

test("text that only looks like front matter or an index is kept", async () => {
  const files = {
    "rules.md": "---\nNever on Friday.\n---\nrest",
    "MEMORY.md": "- Use pnpm; see [setup](setup.md)",
  };
  const { memory, folder } = folderWith(files);
  await memory.import(folder);
  expect(
    memory
      .list()
      .items.map(({ content }) => content)
      .sort(),
  ).toEqual(Object.values(files).sort());
});

test("a reverted import can be made again, and a moved folder adds nothing", async () => {
  const { memory, folder } = folderWith({ "a.md": "a" });
  await memory.import(folder);
  await memory.revert(memory.history().items[0].revision);
  expect((await memory.import(folder)).imported).toHaveLength(1);
  renameSync(folder, `${folder}-moved`);
  expect(await memory.import(`${folder}-moved`)).toMatchObject({
    imported: [],
    unchanged: [expect.any(String)],
  });
});
