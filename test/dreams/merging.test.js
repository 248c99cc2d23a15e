import { failure } from "../support/library.js";
import {
  activeParts,
  addPart,
  AUTOMATIC,
  contents,
  forget,
  newProject,
  privateNotes,
  remember,
  retire,
  revise,
  thought,
  waiting,
} from "./support.js";

const FREUDIAN = { mode: "freudian" };
const FOUNDERS = ["Desire", "Reality", "Standards"];

test("private notes and membership go live as one merge, onto memory that moved", async () => {
  const { memory, dream } = newProject();
  await memory.add("Before");
  const [{ revision: base }] = memory.history().items;
  const script = { Desire: [addPart("Whim", "id"), thought("more")] };
  let seen;
  const meanwhile = async () => {
    await memory.add("During");
    seen = memory.history().items[0].revision;
  };
  const report = await dream(script, { ...FREUDIAN, meanwhile });

  const { parents, changes } = memory.revision(report.revision);
  expect([parents[0], memory.revision(parents[1]).parents]).toEqual([seen, [base]]);
  expect(changes.map(({ after }) => after.name ?? after.content)).toEqual(["Whim", "more"]);
  expect([contents(memory), report.model.requests.length]).toEqual([["Before", "During"], 3]);
});

test("a first note that is added during a project's first dream is kept", async () => {
  const { memory, dream } = newProject();
  const meanwhile = () => Promise.all([memory.add("Ours"), memory.add("Mine", { type: "user" })]);
  const script = [remember("Dreamt"), remember("Tea", { type: "user" })];
  await dream(script, { ...AUTOMATIC, meanwhile });
  expect(contents(memory)).toEqual(["Dreamt", "Mine", "Ours", "Tea"]);
  await memory.undoDream();
  expect(contents(memory)).toEqual(["Mine", "Ours"]);
});

test("an edit of other lines is merged, blamed on its author, and outlives the undo", async () => {
  const { memory, dream } = newProject();
  const note = await memory.add("a\nb\nc");
  const meanwhile = () => memory.edit(note, "A\nb\nc");
  await dream([revise(note.id, "a\nb\nC")], { ...AUTOMATIC, meanwhile });
  expect(memory.blame(note.id).map(({ line, revision }) => `${line} ${revision.kind}`)).toEqual([
    "A edit",
    "b add",
    "C approve",
  ]);
  await memory.undoDream();
  expect(contents(memory)).toEqual(["A\nb\nc"]);
});

test.each([
  ["edited", forget, (memory, note) => memory.edit(note, "Mine"), ["Mine"]],
  ["edited", (id) => revise(id, "Dreamt"), (memory, note) => memory.edit(note, "Mine"), ["Mine"]],
  ["pinned", forget, (memory, { id }) => memory.pin(id), ["Old"]],
  ["forgotten", (id) => revise(id, "Dreamt"), (memory, { id }) => memory.forget(id), []],
])("even `automatic` leaves a note that was %s meanwhile (%#)", async (_, step, change, kept) => {
  const { memory, dream } = newProject();
  const note = await memory.add("Old");
  const options = { ...AUTOMATIC, meanwhile: () => change(memory, note) };
  const [candidate] = (await dream([step(note.id)], options)).candidates;
  expect(candidate).toMatchObject({ state: "waiting", conflicts: [{ id: note.id }] });
  await expect(memory.candidates.approve(candidate.id)).rejects.toEqual(failure("CONFLICT"));
  expect(contents(memory)).toEqual(kept);
});

describe("when both sides changed membership", () => {
  /** The second dream is held, because the first is undone while it thinks. */
  async function heldDream(script, options) {
    const { memory, dream } = newProject();
    await dream({ Desire: [addPart("Whim", "id")] }, FREUDIAN);
    const meanwhile = () => memory.undoDream();
    return { memory, held: await dream(script, { ...FREUDIAN, ...options, meanwhile }) };
  }
  const SCRIPT = { Reality: [addPart("Tact", "ego"), thought("held")] };

  test("the whole branch stays open, and is listed", async () => {
    const { memory, held } = await heldDream(SCRIPT);
    expect(held).toMatchObject({ revision: null, conflicts: [{ id: "freudian" }] });
    expect(memory.candidates.list().items).toMatchObject([{ id: held.dream, kind: "dream" }]);
    await expect(memory.candidates.approve(held.dream)).rejects.toEqual(failure("CONFLICT"));
    expect(activeParts(memory, "freudian")).toEqual(FOUNDERS);
    expect(privateNotes(memory, "Reality", "freudian")).toEqual([]);
  });

  test("it stays open even if they agree", async () => {
    const { held } = await heldDream({ Whim: [retire("Whim")] });
    expect(held).toMatchObject({ revision: null, conflicts: [{ id: "freudian" }] });
  });

  test.each([
    ["current", FOUNDERS],
    ["proposed", [...FOUNDERS, "Tact"]],
  ])("it can be resolved for the %s side, and then undone", async (keep, parts) => {
    const { memory, held } = await heldDream(SCRIPT);
    await memory.candidates.approve(held.dream, { keep });
    expect(activeParts(memory, "freudian")).toEqual(parts);
    expect([privateNotes(memory, "Reality", "freudian"), waiting(memory)]).toEqual([["held"], []]);
    expect((await memory.undoDream()).dream).toBe(held.dream);
    expect(activeParts(memory, "freudian")).toEqual(FOUNDERS);
  });

  test("no resolution may break a rule", async () => {
    const { memory, held } = await heldDream({ Desire: [retire("Desire")] });
    await expect(memory.candidates.approve(held.dream, { keep: "proposed" })).rejects.toEqual(
      failure("CONFLICT", "no member"),
    );
  });

  test.each([true, false])(
    "it can be abandoned, and what it did merge can still be undone (named: %s)",
    async (isNamed) => {
      const { memory, held } = await heldDream(
        { ...SCRIPT, Desire: [remember("Fact")] },
        AUTOMATIC,
      );
      await memory.candidates.reject(held.dream);
      expect([waiting(memory), contents(memory)]).toEqual([[], ["Fact"]]);
      await memory.undoDream(isNamed ? { dream: held.dream } : {});
      expect([activeParts(memory, "freudian"), contents(memory)]).toEqual([FOUNDERS, []]);
    },
  );
});

test("a dream stays open if both sides changed the same lines of a private note", async () => {
  const { memory, dream } = newProject();
  await dream([thought("first")]);
  const [note] = memory.parts.notes("reverie");
  const meanwhile = () => memory.edit(note, "mine");
  const held = await dream([revise(note.id, "dreamt")], { meanwhile });
  expect(held).toMatchObject({ revision: null, conflicts: [{ id: note.id }] });
  expect(privateNotes(memory)).toEqual(["mine"]);
  await memory.candidates.approve(held.dream, { keep: "proposed" });
  expect(privateNotes(memory)).toEqual(["dreamt"]);
});

test("stock git shows the merges and the compensations", async () => {
  const { world, memory, dream } = newProject();
  await memory.add("Mine");
  const report = await dream([remember("Dreamt"), thought("hm")]);
  await memory.candidates.approve(report.candidates[0].id);
  await memory.revert((await memory.undoDream()).revision);
  const [{ branch }] = memory.status();
  await world.close();

  const graph = world.git("log", "--graph", "--format=%s", branch).replace(/ +$/gm, "");
  expect(graph.replaceAll(report.dream, "DREAM").split("\n")).toEqual([
    "* Revert: Undo DREAM",
    "* Undo DREAM",
    '*   Accept "Remember: Dreamt"',
    "|\\",
    "| * Remember: Dreamt",
    "* |   Merge DREAM: 1 turn, 1 proposed, 0 refused",
    "|\\ \\",
    "| |/",
    "|/|",
    "| * 1 turn, 1 proposed, 0 refused",
    "|/",
    "* Remember: Mine",
  ]);
  expect(world.git("diff", "--stat", `${branch}~4`, `${branch}~1`)).toBe("");
  expect(world.git("diff", "--stat", `${branch}~2`, branch)).toBe("");
});
