import { failure, idleSession } from "../support/library.js";
import {
  activeParts,
  addPart,
  AUTOMATIC,
  contents,
  forget,
  heads,
  newProject,
  privateNotes,
  remember,
  retire,
  revise,
  skill,
  thought,
  waiting,
} from "./support.js";

const FREUDIAN = { mode: "freudian", ...AUTOMATIC };
const BOTH_SCOPES = [remember("Ours"), remember("Tea", { type: "user" })];

test("an undo reverses one dream in one commit a branch, and keeps all that came after", async () => {
  const { reverie, memory, dream } = newProject();
  const [a, b] = [await memory.add("Alpha"), await memory.add("Beta")];
  const steps = [...BOTH_SCOPES, revise(a.id, "Alfa"), forget(b.id), skill("s", "Do")];
  const first = await dream(
    { Desire: [...steps, addPart("Whim", "id"), thought("one")] },
    FREUDIAN,
  );
  await dream({ Whim: [remember("Later"), addPart("Tact", "ego"), thought("two")] }, FREUDIAN);
  await memory.add("Mine", { type: "user" });
  const [{ id }] = memory.parts.list("freudian");
  await memory.parts.report({ mode: "freudian", id }, { activation: 0.5, note: "keen" });
  await idleSession(reverie);
  const [before, sessions] = [heads(memory), await reverie.sessions.list()];

  await memory.undoDream({ dream: first.dream });
  expect(heads(memory).map((head) => memory.revision(head))).toMatchObject(
    before.map((parent) => ({ kind: "undo-dream", dream: first.dream, parents: [parent] })),
  );
  expect([contents(memory), memory.skills()]).toEqual([["Alpha", "Beta", "Later", "Mine"], []]);
  expect(memory.parts.list("freudian")).toMatchObject([
    { activation: 0.5 },
    {},
    {},
    { name: "Whim", active: false },
    { name: "Tact", active: true },
  ]);
  expect(["Desire", "Whim"].map((part) => privateNotes(memory, part, "freudian"))).toEqual([
    [],
    ["two"],
  ]);
  expect(await reverie.sessions.list()).toEqual(sessions);
});

test("by default it takes the latest dream that is not undone, of a session if one is named", async () => {
  const { memory, dream } = newProject();
  const [one, two, three] = [await dream([remember("One")]), await dream([]), await dream([])];
  await memory.candidates.approve(one.candidates[0].id);
  expect((await memory.undoDream({ session: two.session })).dream).toBe(two.dream);
  expect((await memory.undoDream()).dream).toBe(three.dream);
  expect((await memory.undoDream()).dream).toBe(one.dream);
  expect(heads(memory)[1]).toBeNull();
  await expect(memory.undoDream()).rejects.toEqual(failure("NOT_FOUND"));
  await expect(memory.undoDream({ dream: "" })).rejects.toEqual(failure("NOT_FOUND"));
  await expect(memory.undoDream({ dream: one.revision })).rejects.toEqual(
    failure("CONFLICT", "already undone"),
  );
});

test.each([
  ["edited", (memory, note) => memory.edit(note, "Green tea"), "Green tea"],
  ["pinned", (memory, { id }) => memory.pin(id), "Tea"],
])("a note that was %s since is a conflict, unless it is to be kept", async (how, change, kept) => {
  const { memory, dream } = newProject();
  const [{ after: note }] = (await dream(BOTH_SCOPES, AUTOMATIC)).candidates[1].changes;
  await change(memory, note);
  const before = heads(memory);
  await expect(memory.undoDream()).rejects.toEqual(
    failure("CONFLICT", `${note.id} has been ${how}`),
  );
  expect(heads(memory)).toEqual(before);
  expect((await memory.undoDream({ keepEdits: true })).kept).toMatchObject([{ id: note.id }]);
  expect(contents(memory)).toEqual([kept]);
});

test("a note that was forgotten since stays forgotten", async () => {
  const { memory, dream } = newProject();
  const { id } = await memory.add("Alpha");
  await dream([revise(id, "Alfa")], AUTOMATIC);
  await memory.forget(id);
  await memory.revert((await memory.undoDream()).revision);
  expect(contents(memory)).toEqual([]);
});

test("an undo that would break a rule of membership is refused", async () => {
  const { memory, dream } = newProject();
  const first = await dream({ Desire: [addPart("Whim", "id"), remember("Fact")] }, FREUDIAN);
  await dream({ Desire: [retire("Desire")] }, FREUDIAN);
  const before = heads(memory);
  await expect(memory.undoDream({ dream: first.dream })).rejects.toEqual(
    failure("CONFLICT", "no member"),
  );
  await expect(memory.undoDream({ maxParts: 3 })).rejects.toEqual(failure("CONFLICT", "max_parts"));
  expect(heads(memory)).toEqual(before);
  await memory.undoDream();
  const { revision } = await memory.undoDream();
  expect(activeParts(memory, "freudian")).toEqual(["Desire", "Reality", "Standards"]);
  await memory.revert(revision);
  expect(activeParts(memory, "freudian")).toContain("Whim");
});

test("a dream's waiting candidates are withdrawn with it, and return with it", async () => {
  const { world, memory, dream } = newProject();
  const { candidates } = await dream(BOTH_SCOPES);
  const { revision } = await memory.undoDream();
  expect([waiting(memory), waiting(world.open("other").memory)]).toEqual([[], []]);
  await expect(memory.candidates.approve(candidates[1].id)).rejects.toEqual(
    failure("CONFLICT", "undone"),
  );
  await memory.revert(revision);
  expect(waiting(memory)).toEqual(["Ours", "Tea"]);
});

test.each(["project", "user"])(
  "reverting the undo's %s commit brings the whole dream back, to be undone again",
  async (scope) => {
    const { memory, dream } = newProject();
    const report = await dream(BOTH_SCOPES, AUTOMATIC);
    await memory.undoDream();
    const [{ revision }] = memory.history({ scope }).items;
    await memory.revert(revision);
    expect(contents(memory)).toEqual(["Ours", "Tea"]);
    expect((await memory.undoDream()).dream).toBe(report.dream);
    await expect(memory.revert(revision)).rejects.toEqual(failure("CONFLICT", "already undone"));
    expect(contents(memory)).toEqual([]);
  },
);
