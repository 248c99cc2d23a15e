import fc from "fast-check";
import { answering, call, idleSession, said } from "../support/library.js";
import {
  activeParts,
  addPart,
  AUTOMATIC,
  contents,
  dreamer,
  forget,
  newProject,
  privateNotes,
  reasons,
  remember,
  retire,
  revise,
  saying,
  skill,
  thought,
  waiting,
} from "./support.js";

const IFS = { mode: "ifs" };

describe("parts", () => {
  test("each dreams from its own private notes, and can change only those", async () => {
    const { memory, dream } = newProject();
    await dream({ Hope: [thought("a hidden wish")] }, IFS);
    const [{ id }] = memory.parts.notes("Hope", "ifs");
    const report = await dream({ Self: [forget(id)], Hope: [revise(id, "a greater wish")] }, IFS);
    const { requests } = report.model;
    const informed = requests.filter((request) => JSON.stringify(request).includes("hidden wish"));
    expect(informed.map(({ instructions }) => instructions)).toEqual(saying("the part Hope"));
    expect(requests.map(({ tools }) => tools.map(({ name }) => name).join())).toEqual(
      Array(7).fill("dream_suggest"),
    );
    expect(report.rejected).toMatchObject([{ part: "Self", action: "forget" }]);
    expect([privateNotes(memory, "Hope", "ifs"), contents(memory)]).toEqual([
      ["a greater wish"],
      [],
    ]);
  });

  test("one that retires is archived with its memory, and dreams no more", async () => {
    const { memory, dream } = newProject();
    await dream({ Hope: [retire("Hope"), thought("farewell")] }, IFS);
    expect(memory.parts.list("ifs").at(-1)).toMatchObject({ name: "Hope", active: false });
    expect(privateNotes(memory, "Hope", "ifs")).toEqual(["farewell"]);
    expect((await dream([], IFS)).model.requests).toHaveLength(6);
  });

  test.each([
    ["max_parts is 8", { Self: [addPart("A", "self"), addPart("B", "self")] }, 8, { maxParts: 8 }],
    ["exile would have no member", { Witness: [retire("Witness")], Hope: [retire("Hope")] }, 6],
    ["retire only itself", { Self: [retire("Hope")] }, 7],
    ["already retired", { Hope: [retire("Hope"), retire("Hope")] }, 6],
    ["no role", { Self: [addPart("A", "jester")] }, 7],
    ["Two active parts", { Self: [addPart("hope", "self")] }, 7],
    ["blank", { Self: [addPart(" ", "self")] }, 7],
    ["2 changes", { Self: ["A", "B", "C"].map((name) => addPart(name, "self")) }, 9],
    ["single part", [addPart("A", "assistant")], 1, { mode: "solo" }],
  ])("a change of membership is refused alone: %s", async (reason, script, size, options = {}) => {
    const { memory, dream } = newProject();
    expect(reasons(await dream(script, { ...IFS, ...options }))).toEqual(saying(reason));
    expect(activeParts(memory, options.mode ?? "ifs")).toHaveLength(size);
  });

  test("one whose model fails is a refusal, and nothing that it began is kept", async () => {
    const { memory, dream } = newProject();
    const script = { Self: [remember("Half"), new Error("down")], Hope: [remember("Whole")] };
    expect(reasons(await dream(script, IFS))).toEqual(saying("down"));
    expect(waiting(memory)).toEqual(["Whole"]);
  });
});

describe("notes", () => {
  test("each names the turn that taught it", async () => {
    const { reverie, memory } = newProject();
    const session = await reverie.sessions.create();
    const turns = [];
    for (const prompt of ["we deploy with ansible", "ports", "thanks"])
      turns.push((await session.record(prompt, [said("hi")])).turn_id);
    const model = dreamer([remember("Deploy with ansible"), remember("Use 8080", { turn: 2 })]);
    const { dream, candidates } = await reverie.dream({ model, ...AUTOMATIC });
    expect(candidates.map(({ changes }) => memory.get(changes[0].id).source)).toEqual(
      turns.slice(0, 2).map((turn_id) => ({ kind: "dream", session: session.id, turn_id, dream })),
    );
  });

  test("a pinned one is untouchable", async () => {
    const { memory, dream } = newProject();
    const { id } = await memory.add("Keep me", { pinned: true });
    const report = await dream([forget(id), revise(id, "Keep him")], AUTOMATIC);
    expect([reasons(report), contents(memory)]).toEqual([saying("pinned", "pinned"), ["Keep me"]]);
  });

  test("one dream drops a tenth at most, whether it forgets them or guts them", async () => {
    const { memory, dream } = newProject();
    const texts = Array.from({ length: 20 }, (_, at) => `Fact number ${at}`);
    const [a, b, c, d] = await Promise.all(texts.map((text) => memory.add(text)));
    const script = {
      Self: [forget(a.id), revise(b.id, "x")],
      Hope: [forget(c.id), revise(d.id, "y")],
    };
    const report = await dream(script, { ...IFS, ...AUTOMATIC });
    expect(reasons(report)).toEqual(saying("only 2 notes", "only 2 notes"));
    expect(contents(memory)).toEqual([...texts.slice(2), "x"].sort());
  });

  test.each([
    ["no note", () => [forget("note_000000000000")]],
    ["no note", () => [forget("../../x")]],
    ["changes nothing", (id) => [revise(id, "Use tabs")]],
    ["already changes", (id) => [revise(id, "Use spaces"), forget(id)]],
    ["already says so", () => [remember("use  TABS.")]],
    ["already a skill", () => [skill("Ship", "Tag it"), skill("ship", "Push it")]],
    ["24 proposals", () => Array.from({ length: 25 }, (_, at) => remember(`fact${at}`))],
  ])("a proposal is refused with its reason: %s", async (reason, scriptFor) => {
    const { memory, dream } = newProject();
    const script = scriptFor((await memory.add("Use tabs")).id);
    const report = await dream(script);
    expect(reasons(report)).toEqual(saying(reason));
    expect(report.candidates).toHaveLength(script.length - 1);
  });

  test("one that was recalled is not learned again from the answer, even once forgotten", async () => {
    const { reverie, memory } = newProject();
    const { id } = await memory.add("The staging database runs on port 5433.");
    const session = await reverie.sessions.create();
    const model = dreamer([remember("Port 5433 runs the staging database")]);
    for (const between of [() => {}, () => memory.forget(id)]) {
      await reverie.run(session, "Where is staging?", { model: answering("On port 5433.") });
      await between();
      expect(reasons(await reverie.dream({ model }))).toEqual(saying(`repeats ${id}`));
    }
  });

  test.each(["before", "during"])(
    "one that is forgotten %s the dream returns only if the user says it anew",
    async (when) => {
      const { world, reverie, memory, dream } = newProject();
      const prompt = "Always squash commits";
      world.now = Date.UTC(2030, 0, 1);
      const { id } = await memory.add(prompt);
      await idleSession(reverie, {}, prompt);
      if (when === "before") await memory.forget(id);
      const model = dreamer([remember(prompt)], () => when === "during" && memory.forget(id));
      expect(reasons(await reverie.dream({ model }))).toEqual(saying("taken out since"));
      world.now += 5000;
      expect((await dream([remember(prompt)], { prompt })).candidates).toHaveLength(1);
    },
  );
});

describe("malformed output", () => {
  test("is refused piece by piece, and the refusals are kept with the dream", async () => {
    const { memory, dream } = newProject();
    const bad = [
      [null, "not a JSON object"],
      ['{"action": "remem', "not a JSON object"],
      [{ action: "explode" }, "action is not valid"],
      [{ action: "remember" }, "content is missing"],
      [remember(7), "content is not valid"],
      [remember("\u0000 \n"), "blank"],
      [remember("x".repeat(9000)), "over 8192 bytes"],
      [remember("Pin me", { pinned: true }), "pinned is unknown"],
      [remember("Mine", { type: "private" }), "type is not valid"],
      [call("c", { command: "ls" }), "no tool"],
    ];
    const report = await dream([...bad.map(([step]) => step), remember("Sound")], AUTOMATIC);
    expect(reasons(report)).toEqual(saying(...bad.map(([, reason]) => reason)));
    expect(memory.revision(report.dream).rejected).toEqual(report.rejected);
    expect(contents(memory)).toEqual(["Sound"]);
  });

  test("never fails a dream or damages the store", async () => {
    const { memory, dream } = newProject();
    const odd = fc.constantFrom(
      "\u0000",
      "\ud800",
      "a\n---\nb",
      "\n\nKind: add",
      "\u202e",
      "\ufeffa",
    );
    const words = fc.oneof(odd, fc.string({ unit: "binary" }));
    const step = fc.oneof(
      fc.jsonValue(),
      words.map(thought),
      fc
        .tuple(words, words, fc.double())
        .map(([content, description, turn]) => remember(content, { description, turn })),
      fc.tuple(words, words).map((fields) => skill(...fields)),
      words.map((name) => addPart(name, "ego")),
      words.map(forget),
    );
    const script = fc.array(step, { minLength: 12, maxLength: 20 });
    await fc.assert(
      fc.asyncProperty(script, async (steps) => {
        const report = await dream({ Reality: steps }, { mode: "freudian", ...AUTOMATIC });
        expect(memory.revision(report.revision).rejected).toHaveLength(report.rejected.length);
        await memory.undoDream();
        expect([contents(memory), memory.skills()]).toEqual([[], []]);
      }),
      { seed: 3, numRuns: 20 },
    );
  });
});
