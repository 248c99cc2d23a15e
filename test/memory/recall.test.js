import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { connectModel } from "../../src/index.ts";
import { answering, newSession, newWorld } from "../support/library.js";
import { startWireServer } from "../support/wire-server.js";

const found = async (memory, query) =>
  (await memory.search(query)).items.map(({ content }) => content);

/** More notes than a turn has room for. */
const fill = (memory) =>
  Promise.all(
    Array.from({ length: 150 }, (_, number) =>
      memory.add(`Filler ${number}: ${"padding ".repeat(12)}`),
    ),
  );

test.each([
  ["deploying", "Deploys go through staging"],
  ["config", "Call parseConfig first"],
  ["parseconfig", "Call parseConfig first"],
  ["CAFE", "The café's port is 8080"],
  ["развёртывание", "Развёртывание по пятницам"],
  ["数据库", "不要删除数据库文件"],
  ['"(* \u0000 8080', "The café's port is 8080"],
])("searching for %j finds its note and no other", async (query, content) => {
  const { memory } = newWorld().open();
  const notes = [
    "Deploys go through staging",
    "Call parseConfig first",
    "The café's port is 8080",
    "Развёртывание по пятницам",
    "不要删除数据库文件",
  ];
  for (const note of notes) await memory.add(note);
  expect(await found(memory, query)).toEqual([content]);
});

test("a rare word outranks a common one, a short note a long one, and other projects stay out", async () => {
  const world = newWorld();
  const { memory } = world.open();
  await world.open("other").memory.add("redis redis");
  for (const text of [
    "cache one",
    "cache two",
    "cache three",
    "redis with many more words around it",
  ])
    await memory.add(text);
  await memory.add("redis", { type: "user" });
  const [first, second] = await found(memory, "the cache and redis");
  expect([first, second]).toEqual(["redis", "redis with many more words around it"]);
  expect(await found(memory, "the")).toEqual([]);
});

test("an index that followed every change answers as one built afresh", async () => {
  const words = fc.array(fc.constantFrom("red", "green", "blue", "cyan"), {
    minLength: 1,
    maxLength: 5,
  });
  const step = fc.tuple(
    fc.constantFrom("add", "add", "edit", "forget", "revert"),
    fc.nat(99),
    words,
  );
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 5, maxLength: 20 }),
    async (steps) => {
      const world = newWorld();
      const { memory } = world.open();
      for (const [action, pick, text] of steps) {
        const notes = memory.list().items;
        const note = notes[pick % notes.length];
        if (action === "add" || !note)
          await memory.add(text.join(" "), { type: pick % 3 ? "project" : "user" });
        else if (action === "edit") await memory.edit(note, text.join(" "));
        else if (action === "forget") await memory.forget(note.id);
        else await memory.revert(memory.history().items[0].revision);
        if (pick % 2 === 0) await memory.search("red");
      }
      const followed = await memory.search("red blue cyan");
      rmSync(join(world.home, "index"), { recursive: true, force: true });
      expect(await memory.search("red blue cyan")).toEqual(followed);
      const expected = memory.list().items.filter(({ content }) => /red|blue|cyan/.test(content));
      expect(followed.items).toHaveLength(expected.length);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 15 });
});

test("a turn gets the pinned notes and the best matches of a large memory, and records them", async () => {
  const { reverie, session } = await newSession();
  const match = await reverie.memory.add("Deploys go through staging");
  const pinned = await reverie.memory.add("Answer briefly", { pinned: true });
  await fill(reverie.memory);

  const model = answering("ok");
  const { events } = await reverie.run(session, "How do I deploy, briefly?", { model });
  const [{ background, recalled }] = model.requests;
  expect(background.match(/<note .*/g)).toEqual([`<note type="project">${pinned.content}</note>`]);
  expect(recalled.match(/<note .*/g)).toEqual([`<note type="project">${match.content}</note>`]);
  expect(events[0].notes).toEqual([pinned.id, match.id]);
});

test.each(["openai", "anthropic"])(
  "with %s, matches come after all that the next request repeats",
  async (provider) => {
    const { reverie, session } = await newSession();
    for (const text of ["Deploys go through staging", "Tests need redis"])
      await reverie.memory.add(text);
    await fill(reverie.memory);
    const server = await startWireServer();
    try {
      const model = await connectModel({
        provider,
        model: "m",
        baseUrl: `${server.url}/v1`,
        apiKey: "test-key",
      });
      for (const prompt of ["How do I deploy?", "And run tests?"])
        await reverie.run(session, prompt, { model });
    } finally {
      await server.close();
    }

    const [first, second] = server.requests.map(({ body }) =>
      JSON.stringify([body.system, body.messages]),
    );
    const prefix = first.slice(0, first.indexOf("How do I deploy?") + "How do I deploy?".length);
    expect(second.slice(0, prefix.length)).toBe(prefix);
    expect(first.indexOf("through staging")).toBeGreaterThan(
      Math.max(prefix.length, first.lastIndexOf("cache_control")),
    );
    expect(second).toContain("Tests need redis");
    expect(second).not.toContain("through staging");
  },
);

test("a match that is too large to give whole is given in part", async () => {
  const { reverie, session } = await newSession();
  await reverie.memory.add(`zebra ${"数".repeat(9000)}`);
  const model = answering("ok");
  await reverie.run(session, "zebra", { model });
  expect(model.requests[0].recalled).toMatch(/zebra 数+\n\[The rest/);
});
