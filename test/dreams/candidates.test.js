import { answering, failure, idleSession, said } from "../support/library.js";
import {
  addPart,
  AUTOMATIC,
  contents,
  dreamer,
  dreamOver,
  forget,
  heads,
  newProject,
  privateNotes,
  reasons,
  remember,
  revise,
  saying,
  skill,
  thought,
  waiting,
} from "./support.js";

/** All that a model is sent for a turn in a new session. */
async function sentInTurn(reverie) {
  const model = answering("ok");
  await reverie.run(await reverie.sessions.create(), "How do we release?", { model });
  return JSON.stringify(model.requests);
}

describe("a candidate", () => {
  test("is seen by no model until it is approved", async () => {
    const { reverie, memory, dream } = newProject();
    const { candidates } = await dream([remember("We release with zebra")]);
    expect(await sentInTurn(reverie)).not.toContain("zebra");
    expect(JSON.stringify((await dream([])).model.requests)).not.toContain("zebra");
    expect((await memory.search("zebra")).items).toEqual([]);
    await memory.candidates.approve(candidates[0].id);
    expect(await sentInTurn(reverie)).toContain("zebra");
  });

  test("has an id that follows from its content, scope and session", async () => {
    const { reverie, memory } = newProject();
    const [one, two] = [await reverie.sessions.create(), await reverie.sessions.create()];
    const idOf = async (session, step) => {
      await session.record("hello", [said("hi")]);
      const { candidates } = await reverie.dream({ model: dreamer([step]) });
      await memory.undoDream();
      return candidates[0].id;
    };
    const id = await idOf(one, remember("Tea"));
    expect(await idOf(one, remember("Tea"))).toBe(id);
    expect(await idOf(one, remember("Coffee"))).not.toBe(id);
    expect(await idOf(one, remember("Tea", { type: "user" }))).not.toBe(id);
    expect(await idOf(two, remember("Tea"))).not.toBe(id);
  });

  test("is merged once, into the scope that it came from, wherever it is approved", async () => {
    const { world, memory, dream } = newProject();
    const { candidates } = await dream([remember("Ours"), remember("Tea", { type: "user" })]);
    const other = world.open("other").memory;
    expect(waiting(other)).toEqual(["Tea"]);
    for (const { id } of candidates) {
      const [first, second] = await Promise.all(
        [other, memory].map((each) => each.candidates.approve(id)),
      );
      expect(second).toEqual(first);
      expect(memory.revision(first.revision).parents).toHaveLength(2);
    }
    expect([contents(memory), contents(other)]).toEqual([["Ours", "Tea"], ["Tea"]]);
    expect(memory.history({ kind: "approve" }).items).toHaveLength(2);
  });

  test("has one verdict, and approving it again revives nothing", async () => {
    const { memory, dream } = newProject();
    const [good, bad] = (await dream([remember("Good"), remember("Bad")])).candidates;
    const { candidates } = memory;
    await candidates.approve(good.id);
    await candidates.reject(bad.id);
    await memory.forget(good.changes[0].id);
    const before = heads(memory);
    await candidates.approve(good.id);
    await expect(candidates.reject(good.id)).rejects.toEqual(failure("CONFLICT", "approved"));
    await expect(candidates.approve(bad.id)).rejects.toEqual(failure("CONFLICT", "rejected"));
    await expect(candidates.approve("cand_")).rejects.toEqual(failure("NOT_FOUND"));
    expect(heads(memory)).toEqual(before);
  });

  test("is not proposed again while it waits, or by any session once rejected", async () => {
    const { world, memory, dream } = newProject();
    const script = [remember("Junk"), remember("Gossip", { type: "user" })];
    const { candidates } = await dream(script);
    expect(reasons(await dream(script))).toEqual(saying("already waits", "already waits"));
    for (const { id } of candidates) await memory.candidates.reject(id);
    expect(reasons(await dream([remember("junk.")], AUTOMATIC))).toEqual(saying("rejected"));

    const elsewhere = await dreamOver(world.open("other"), script);
    expect(elsewhere.rejected).toMatchObject([{ summary: "Gossip" }]);
    expect(elsewhere.candidates).toMatchObject([{ content: "Junk" }]);
  });
});

test.each(["review", "automatic"])(
  "under %s, a skill is a draft until enabled",
  async (writeMode) => {
    const { reverie, memory, dream } = newProject();
    const { candidates } = await dream([skill("release", "Run zebra")], { writeMode });
    await memory.candidates.approve(candidates[0].id);
    const [draft] = memory.skills();
    expect(draft).toMatchObject({ name: "release", enabled: false });
    expect(await sentInTurn(reverie)).not.toContain("zebra");
    await memory.enable(draft.id);
    expect(await sentInTurn(reverie)).toContain("zebra");
    await memory.enable(draft.id, false);
    expect(await sentInTurn(reverie)).not.toContain("zebra");
  },
);

test("`off` refuses every change to shared memory, and keeps private notes", async () => {
  const { memory, dream } = newProject();
  const { id } = await memory.add("Mine");
  const script = [remember("New"), revise(id, "Ours"), forget(id), skill("s", "Do"), thought("hm")];
  expect(reasons(await dream(script, { writeMode: "off" }))).toEqual(
    Array(4).fill("dream_write_mode is off."),
  );
  expect([contents(memory), waiting(memory), privateNotes(memory)]).toEqual([["Mine"], [], ["hm"]]);
});

describe("retracting a session", () => {
  test("takes back all that its dreams did, and nothing else", async () => {
    const { reverie, memory, dream } = newProject();
    const [a, b] = [await memory.add("Alpha"), await memory.add("Beta")];
    await dream([remember("Other"), thought("other")], AUTOMATIC);
    const script = [
      remember("Tea", { type: "user" }),
      skill("s", "Do"),
      revise(a.id, "Alfa"),
      forget(b.id),
      remember("Waits"),
      thought("hm"),
    ];
    const { session, candidates } = await dream(script);
    for (const { id } of candidates.slice(0, 4)) await memory.candidates.approve(id);
    await (await reverie.sessions.resume(session)).record("undreamed", [said("hi")]);

    await memory.retract(session);
    expect(contents(memory)).toEqual(["Alpha", "Beta", "Other"]);
    expect([waiting(memory), memory.skills(), privateNotes(memory)]).toEqual([[], [], ["other"]]);
    expect((await reverie.dream({ model: dreamer() })).dream).toBeNull();
  });

  test("holds against a dream that is reading it", async () => {
    const { reverie, memory } = newProject();
    const session = await idleSession(reverie);
    await idleSession(reverie);
    const model = dreamer([remember("Poison")], () => memory.retract(session));
    await expect(reverie.dream({ model, ...AUTOMATIC })).rejects.toEqual(
      failure("CONFLICT", "retracted"),
    );
    expect(contents(memory)).toEqual([]);
    expect((await reverie.dream({ model: dreamer() })).turns).toBe(1);
  });
});

describe("linking a project", () => {
  test("brings its parts, skills, candidates, rejections and dreams along", async () => {
    const { world, memory, dream } = newProject();
    await memory.add("Ours");
    const stray = world.open("stray");
    const steps = [skill("s", "Do"), remember("Junk"), remember("Waits"), addPart("Whim", "id")];
    const script = { Desire: [...steps, thought("hm")] };
    const theirs = await dreamOver(stray, script, { mode: "freudian" });
    const [drafted, junk, waits] = theirs.candidates;
    await stray.memory.candidates.approve(drafted.id);
    await stray.memory.candidates.reject(junk.id);
    await stray.projects.link("../app");

    expect(memory.parts.list("freudian").at(-1)).toMatchObject({ name: "Whim", active: false });
    expect(privateNotes(memory, "Desire", "freudian")).toEqual(["hm"]);
    expect([memory.skills().length, waiting(memory)]).toEqual([1, ["Waits"]]);
    const next = await dream([remember("Junk")]);
    expect([next.turns, reasons(next)]).toEqual([1, saying("rejected")]);
    await memory.candidates.approve(waits.id);
    expect(contents(memory)).toEqual(["Ours", "Waits"]);
    await memory.undoDream({ dream: theirs.dream });
    expect([contents(memory), memory.skills()]).toEqual([["Ours"], []]);
  });

  test("during its dream ends that dream, and leaves the turns to the host", async () => {
    const { world, reverie, memory } = newProject();
    await memory.add("Ours");
    const stray = world.open("stray");
    const meanwhile = () => stray.projects.link("../app");
    await expect(dreamOver(stray, [], { meanwhile })).rejects.toEqual(
      failure("CONFLICT", "linked"),
    );
    expect((await reverie.dream({ model: dreamer() })).turns).toBe(1);
  });
});
