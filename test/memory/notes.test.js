import { failure, idsOf, newWorld } from "../support/library.js";

test("a note is a Markdown file on its project's memory branch", async () => {
  const world = newWorld();
  const reverie = world.open();
  const note = await reverie.memory.add("  Use tabs.\r\nAlways.\n", {
    type: "feedback",
    pinned: true,
  });
  expect(note).toMatchObject({
    type: "feedback",
    scope: "project",
    description: "Use tabs. Always.",
    content: "Use tabs.\nAlways.",
    pinned: true,
  });
  const branch = `memory/${reverie.projects.here().project}`;
  await world.close();

  expect(world.open().memory.list().items).toEqual([note]);
  const path = world.git("ls-tree", "-r", "--name-only", branch);
  expect(path).toMatch(new RegExp(`^notes/././${note.id}\\.md$`));
  expect(world.git("show", `${branch}:${path}`)).toMatch(
    /^---\n[^]*\npinned: true\n[^]*---\n\nUse tabs\.\nAlways\.$/,
  );
});

test("any text comes back as it was added", async () => {
  const { memory } = newWorld().open();
  for (const words of [
    "---\npinned: true\n---\nbody",
    "a\0b",
    "\0",
    "lone \ud800",
    'x"\u2028\nKind: forget',
    "é".repeat(16_384),
  ]) {
    const note = await memory.add(words, { description: words, turnId: words });
    expect(note.content).toBe(words.toWellFormed());
    expect(memory.get(note.id)).toEqual(note);
    expect(memory.history({ limit: 1 }).items).toMatchObject([{ kind: "add", note: note.id }]);
  }
});

test("bad input is refused and nothing is stored", async () => {
  const { memory } = newWorld().open();
  await expect(memory.add(" \n")).rejects.toEqual(failure("INVALID_INPUT", "empty"));
  await expect(memory.add("x".repeat(32_769))).rejects.toEqual(failure("TOO_LARGE"));
  await expect(memory.add("x", { type: "other" })).rejects.toEqual(
    failure("INVALID_INPUT", "other"),
  );
  expect(() => memory.history({ scope: "other" })).toThrow(failure("INVALID_INPUT", "other"));
  expect(memory.history().items).toEqual([]);
});

test("user notes are shared by all projects, and the others stay in theirs", async () => {
  const world = newWorld();
  const [app, other] = [world.open().memory, world.open("other").memory];
  world.now = 1000;
  const mine = await app.add("I like tea.", { type: "user" });
  world.now = 2000;
  const ours = await app.add("See the wiki.", { type: "reference" });

  expect(app.list().items).toEqual([ours, mine]);
  expect(app.list({ limit: 1 })).toEqual({ items: [ours], more: true });
  expect([app.list({ scope: "project" }).items, app.list({ scope: "user" }).items]).toEqual([
    [ours],
    [mine],
  ]);
  expect([other.list().items, other.list({ all: true }).items]).toEqual([[mine], [ours, mine]]);
  await expect(other.forget(ours.id)).rejects.toEqual(failure("NOT_FOUND"));
  await other.forget(mine.id);
  expect(app.list().items).toEqual([ours]);
});

test("notes added at once all arrive, and each is found by a unique start of its id", async () => {
  const world = newWorld();
  const clients = [world.open().memory, world.open().memory];
  const notes = await Promise.all(
    Array.from({ length: 33 }, (_, at) => clients[at % 2].add(`note ${at}`)),
  );
  const [memory] = clients;
  expect(idsOf(memory.list()).sort()).toEqual(notes.map(({ id }) => id).sort());

  const [{ id }] = notes;
  for (const selector of [id.slice(0, -2), id.slice(5, -2).toUpperCase()])
    expect(memory.get(selector).id).toBe(id);
  const initials = notes.map((note) => note.id[5]);
  const shared = initials.find((initial, position) => initials.indexOf(initial) < position);
  expect(() => memory.get(shared)).toThrow(failure("AMBIGUOUS"));
  for (const selector of ["", "note_", "../", `${id}x`])
    expect(() => memory.get(selector)).toThrow(failure("NOT_FOUND"));
});

test("a forgotten note leaves current memory once, and stays in its history", async () => {
  const world = newWorld();
  const { memory } = world.open();
  const note = await memory.add("Use tabs.");
  const outcomes = await Promise.allSettled([memory.forget(note.id), memory.forget(note.id)]);
  expect(outcomes).toMatchObject([{ value: note }, { reason: { code: "NOT_FOUND" } }]);
  expect(memory.list().items).toEqual([]);

  const [forgot, added] = memory.history().items;
  expect(forgot).toMatchObject({
    kind: "forget",
    summary: "Forget: Use tabs.",
    parents: [added.revision],
  });
  expect(added).toMatchObject({ kind: "add", summary: "Remember: Use tabs.", parents: [] });
  await world.close();
  expect(world.git("show", added.revision)).toContain("+Use tabs.");
});

test("history interleaves both scopes, and keeps its order when the clock is set back", async () => {
  const world = newWorld();
  const { memory } = world.open();
  for (const [seconds, words, type] of [
    [10, "a", "project"],
    [20, "b", "user"],
    [30, "c", "project"],
    [5, "d", "project"],
  ]) {
    world.now = seconds * 1000;
    await memory.add(words, { type });
  }
  const letters = (options) =>
    memory
      .history(options)
      .items.map(({ summary }) => summary.at(-1))
      .join("");
  expect([
    letters(),
    letters({ scope: "project" }),
    letters({ scope: "user" }),
    letters({ limit: 2 }),
  ]).toEqual(["dcba", "dca", "b", "dc"]);
});
