import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { idleSession, idsOf, newWorld } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

const contents = (reverie, options) =>
  reverie.memory
    .list({ limit: 0, ...options })
    .items.map(({ content }) => content)
    .sort();

async function twoProjects() {
  const world = newWorld();
  const [app, stray] = [world.open(), world.open("stray")];
  const sessions = [await idleSession(app), await idleSession(stray, { label: "lost" })];
  return { world, app, stray, sessions, strayId: stray.projects.here().project };
}

test("linking brings a project's sessions, notes and history along", async () => {
  const { app, stray, sessions, strayId } = await twoProjects();
  await stray.sessions.rename("lost", "found");
  await app.memory.add("ours");
  await stray.memory.add("theirs");
  await stray.memory.forget((await stray.memory.add("forgotten")).id);
  await app.sessions.list();
  expect(await stray.projects.link("../app")).toMatchObject({ merged: strayId });

  for (const reverie of [app, stray]) {
    expect(idsOf(await reverie.sessions.list())).toEqual(sessions.toReversed());
    expect(contents(reverie)).toEqual(["ours", "theirs"]);
  }
  expect([await app.sessions.latest(), await stray.sessions.latest()]).toEqual(sessions);
  expect(await app.sessions.open("found")).toMatchObject({ id: sessions[1], movedFrom: undefined });
  const [link, ...earlier] = app.memory.history().items;
  expect([link.kind, link.parents.length, earlier.length]).toEqual(["link", 2, 4]);
});

test.each([
  [[], []],
  [["a"], []],
  [[], ["b"]],
  [Array(25).fill("a"), Array(25).fill("b")],
])("no note is lost, whichever side has them (%#)", async (ours, theirs) => {
  const { app, stray } = await twoProjects();
  await Promise.all([
    ...ours.map((words) => app.memory.add(words)),
    ...theirs.map((words) => stray.memory.add(words)),
  ]);
  await stray.projects.link("../app");
  expect(contents(app)).toEqual([...ours, ...theirs]);
});

test("memory that was emptied can be linked", async () => {
  const { app, stray } = await twoProjects();
  for (const { memory } of [app, stray]) await memory.forget((await memory.add("gone")).id);
  await stray.projects.link("../app");
  expect([contents(app), app.memory.history().items.length]).toEqual([[], 5]);
});

test("linking back and forth lists each note once, and revives none", async () => {
  const { app, stray, sessions, strayId } = await twoProjects();
  await app.memory.add("ours");
  const first = await stray.memory.add("first");
  await stray.projects.link("../app");
  await app.memory.forget(first.id);
  await stray.projects.link(strayId);
  expect([contents(stray), idsOf(await stray.sessions.list())]).toEqual([["first"], [sessions[1]]]);
  expect(contents(stray, { all: true })).toEqual(["first", "ours"]);

  await stray.memory.add("second");
  await stray.projects.link("../app");
  expect(contents(app)).toEqual(["ours", "second"]);
});

test.each([[["own"]], [[]]])(
  "linking back takes notes away again, and linking anew returns them: %j",
  async (own) => {
    const { app, stray, strayId } = await twoProjects();
    for (const text of own) await app.memory.add(text);
    await stray.memory.add("secret");

    await stray.projects.link("../app");
    await stray.projects.link(strayId);
    expect([contents(app), contents(stray)]).toEqual([own, ["secret"]]);
    await stray.projects.link("../app");
    expect(contents(app)).toEqual([...own, "secret"]);
  },
);

test("linking keeps both wordings of a note that two projects changed differently", async () => {
  const { app, stray } = await twoProjects();
  const file = join(scratchFolder(), "x.md");
  writeFileSync(file, "original");
  for (const [{ memory }, text] of [
    [app, "ours"],
    [stray, "theirs"],
  ]) {
    const { imported } = await memory.import(file);
    await memory.edit(memory.get(imported[0]), text);
  }
  await stray.projects.link("../app");
  expect(contents(app)).toEqual(["ours", "theirs"]);
});

test("linking anew merges what both projects changed in a note that they once shared", async () => {
  const { app, stray, strayId } = await twoProjects();
  const note = await stray.memory.add("a\nb\nc");
  await stray.projects.link("../app");
  await app.memory.edit(note, "A\nb\nc");
  await stray.projects.link(strayId);
  await stray.memory.edit(note, "a\nb\nC");
  await stray.projects.link("../app");
  expect(contents(app)).toEqual(["A\nb\nC"]);
});
