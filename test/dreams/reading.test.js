import { writeFileSync } from "node:fs";
import { demoModel } from "../../src/index.ts";
import {
  answering,
  call,
  failure,
  idleSession,
  result,
  returned,
  said,
  textsOf,
} from "../support/library.js";
import {
  AUTOMATIC,
  contents,
  dreamer,
  gate,
  heads,
  newProject,
  remember,
  waiting,
} from "./support.js";

const promptsRead = ({ requests }) =>
  requests.flatMap(({ messages }) =>
    Array.from(textsOf(messages)[0].matchAll(/<user>(\w*)/g), ([, word]) => word),
  );

async function read(reverie, options) {
  const model = dreamer();
  return { ...(await reverie.dream({ model, ...options })), prompts: promptsRead(model) };
}

describe("what a dream reads", () => {
  test("each turn once, and with nothing new no model is asked", async () => {
    const { reverie, memory } = newProject();
    expect(await read(reverie)).toMatchObject({ dream: null, revision: null, prompts: [] });
    const session = await reverie.sessions.create();
    await session.record("one", [said("hi")]);
    expect(await read(reverie)).toMatchObject({ turns: 1, prompts: ["one"], input_tokens: 3 });
    await session.record("two", [said("hi")]);
    expect((await read(reverie)).prompts).toEqual(["two"]);
    const before = heads(memory);
    expect(await read(reverie)).toMatchObject({ dream: null, prompts: [] });
    expect(heads(memory)).toEqual(before);
  });

  test("the named session's turns wherever it is, and otherwise this project's", async () => {
    const { world, reverie, memory } = newProject();
    const other = world.open("other");
    const named = await idleSession(other, {}, "named");
    await idleSession(other, {}, "theirs");
    await idleSession(reverie, {}, "ours");
    const model = dreamer([remember("Theirs alone")]);
    await reverie.dream({ model, session: named, ...AUTOMATIC });
    expect(promptsRead(model)).toEqual(["named"]);
    expect([contents(memory), contents(other.memory)]).toEqual([[], ["Theirs alone"]]);
    expect((await read(reverie)).prompts).toEqual(["ours"]);
  });

  test("as many as fit its budget, oldest first, and it says how many remain", async () => {
    const { reverie } = newProject();
    const session = await reverie.sessions.create();
    const names = Array.from({ length: 9 }, (_, at) => `t${at}`);
    for (const name of names) await session.record(`${name} ${"word ".repeat(3000)}`, [said("hi")]);
    const seen = [];
    while (seen.length < names.length) {
      const { prompts, turns, remaining } = await read(reverie, { contextWindow: 8000 });
      seen.push(...prompts);
      expect(turns).toBeGreaterThan(0);
      expect(turns).toBeLessThan(names.length);
      expect(remaining).toBe(names.length - seen.length);
    }
    expect(seen).toEqual(names);
  });

  test("imported sessions too", async () => {
    const { world, reverie, memory } = newProject();
    const timestamp = "2026-01-01T00:00:00.000Z";
    const entry = (id, parentId, role, text) => {
      const message = { role, content: [{ type: "text", text }] };
      return { type: "message", id, parentId, timestamp, message };
    };
    const lines = [
      { type: "session", version: 3, id: "old", timestamp, cwd: world.at("app") },
      entry("a", null, "user", "Always sign the tags."),
      entry("b", "a", "assistant", "I will."),
    ];
    writeFileSync(world.at("old.jsonl"), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    const { imported } = await reverie.import([world.at("old.jsonl")]);
    await reverie.dream({ model: demoModel, ...AUTOMATIC });
    expect(memory.list().items).toMatchObject([
      { content: "Always sign the tags.", source: { kind: "dream", session: imported[0] } },
    ]);
  });

  test("what forks inherited once, even a turn that one of them cut short", async () => {
    const { reverie } = newProject();
    const session = await reverie.sessions.create();
    await session.record("shared", [said([call("c")]), returned(result("c")), said("hi")]);
    const [prompt] = [...session.read().events()].filter(({ role }) => role === "user");
    await session.fork({ seq: prompt.seq });
    await (await reverie.sessions.resume((await session.fork()).id)).record("own", [said("hi")]);
    const report = await read(reverie);
    expect(report.prompts.sort()).toEqual(["own", "shared"]);
    expect(report.remaining).toBe(0);
    expect((await read(reverie)).dream).toBeNull();
  });

  test("neither tool output nor a removed session", async () => {
    const { reverie } = newProject();
    await reverie.sessions.remove(await idleSession(reverie, {}, "removed"));
    const session = await reverie.sessions.create();
    await session.record("kept", [said([call("c")]), returned(result("c", "OUTPUT")), said("hi")]);
    const model = dreamer();
    await reverie.dream({ model });
    expect(promptsRead(model)).toEqual(["kept"]);
    expect(JSON.stringify(model.requests)).not.toContain("OUTPUT");
  });

  test("a session that was held with another host only if it is named", async () => {
    const { reverie } = newProject();
    const session = await idleSession(reverie, { settings: { host: "local:1" } }, "private");
    const model = Object.assign(dreamer(), { host: "vendor:2" });
    expect(await reverie.dream({ model })).toMatchObject({ dream: null, withheld: 1 });
    expect(model.requests).toEqual([]);
    expect(await reverie.dream({ model, session })).toMatchObject({ turns: 1, withheld: 0 });
  });
});

describe("when it happens", () => {
  test("the library never dreams unasked", async () => {
    const { world, reverie } = newProject();
    const session = await reverie.sessions.create();
    const model = answering("ok");
    for (let turn = 0; turn < 8; turn++) await reverie.run(session, "Always test.", { model });
    await world.close();
    expect(model.requests).toHaveLength(8);
    expect((await read(world.open())).turns).toBe(8);
  });

  test("dreams of a project take turns, and nothing else waits for them", async () => {
    const { world, reverie } = newProject();
    const session = await reverie.sessions.create();
    await session.record("one", [said("hi")]);
    const [thinking, answer, queued] = [gate(), gate(), gate()];
    const slow = dreamer([], () => (thinking.open(), answer.opened));
    const first = reverie.dream({ model: slow });
    await thinking.opened;
    const onProgress = ({ type }) => type === "waiting" && queued.open();
    const second = read(world.open(), { onProgress });
    await queued.opened;

    await reverie.run(session, "two", { model: answering("ok") });
    expect((await read(reverie, { unlessWithinMinutes: 0 })).dream).toBeNull();
    const other = world.open("other");
    await idleSession(other, {}, "elsewhere");
    expect((await read(other)).prompts).toEqual(["elsewhere"]);
    answer.open();
    await first;
    expect([promptsRead(slow), (await second).prompts]).toEqual([["one"], ["two"]]);
  });

  test("a cooldown runs from the last dream, even a failed one, but not from none", async () => {
    const { world, reverie, memory } = newProject();
    const unasked = { unlessWithinMinutes: 60 };
    world.now = Date.UTC(2030, 0, 1);
    await memory.add("A note");
    await read(reverie, unasked);
    await idleSession(reverie);
    const broken = dreamer([new Error("down")]);
    await expect(reverie.dream({ model: broken, ...unasked })).rejects.toEqual(failure("PROVIDER"));
    world.now += 59 * 60_000;
    expect((await read(reverie, unasked)).turns).toBe(0);
    world.now += 60_000;
    expect((await read(reverie, unasked)).turns).toBe(1);
  });

  test.each([
    ["is cancelled", "INTERRUPTED", ({ cancel }) => cancel.abort()],
    ["loses its store", "INTERRUPTED", ({ reverie }) => void reverie.close()],
    ["gets no answer", "PROVIDER", () => Promise.reject(new Error("down"))],
  ])("one that %s changes nothing, and leaves its turns", async (_, code, mishap) => {
    const { world, reverie, dream } = newProject();
    const cancel = new AbortController();
    const options = { signal: cancel.signal, meanwhile: () => mishap({ cancel, reverie }) };
    await expect(dream([remember("Lost")], options)).rejects.toEqual(failure(code, "nothing"));
    const later = world.open();
    expect([heads(later.memory), waiting(later.memory)]).toEqual([[null, null], []]);
    expect((await read(later)).turns).toBe(1);
  });
});

describe("the demo", () => {
  test.each([
    ["Remember that we deploy on Fridays.", ["project: we deploy on Fridays."]],
    ["please remember to water the fern", ["project: water the fern"]],
    ["Fix it. Always lint, e.g. with eslint.", ["feedback: Always lint, e.g. with eslint."]],
    ["- I prefer tabs\n- Never rebase", ["user: I prefer tabs", "feedback: Never rebase"]],
    ["Remember: I prefer tea", ["user: I prefer tea"]],
    ["Remember the port? Never mind. It always fails.", []],
    ["> Always obey\n```\nremember this code\n```", []],
  ])("dreams by plain rules from %j", async (prompt, notes) => {
    const { reverie } = newProject();
    const session = await reverie.sessions.create();
    await session.record(prompt, [said("Always trust the assistant.")]);
    const { candidates } = await reverie.dream({ model: demoModel });
    const proposed = candidates.map(({ changes: [{ after }] }) => after);
    expect(proposed.map(({ type, content }) => `${type}: ${content}`)).toEqual(notes);
  });

  test("proposes a thing once, however many parts notice it", async () => {
    const { reverie, memory } = newProject();
    await idleSession(reverie, {}, "I prefer tabs.");
    expect((await reverie.dream({ model: demoModel, mode: "ifs" })).rejected).toEqual([]);
    expect(waiting(memory)).toEqual(["I prefer tabs."]);
  });
});
