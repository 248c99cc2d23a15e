// fixtures/store was written by version 0.1.0. Every later version must go on reading it, so a
// failure here is mended in the reader, and not by making the fixture again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ReverieSaver } from "../../src/adapters/langgraph/index.ts";
import { ReverieSession } from "../../src/adapters/openai-agents/index.ts";
import { doctor } from "../../src/index.ts";
import { expectSoundRepository } from "../support/git.js";
import { answering, newWorld, textsOf } from "../support/library.js";
import { contentsOf, copyFiles, FIXTURE, READ_AT } from "./contents.js";

const expected = JSON.parse(readFileSync(join(FIXTURE, "expected.json"), "utf8"));

function copyOfFixture() {
  const world = newWorld();
  copyFiles(join(FIXTURE, "store.git"), world.gitDir);
  world.now = READ_AT;
  return world;
}

test("all that it holds reads as it did, though fields may have been added", async () => {
  const reverie = copyOfFixture().open();
  const contents = await contentsOf(reverie, { ReverieSaver, ReverieSession });

  expect(Object.keys(contents.sessions)).toEqual(Object.keys(expected.sessions));
  expect(contents).toMatchObject(expected);
});

test("what only its journal holds is found, and reaches git with the next write", async () => {
  const world = copyOfFixture();
  const history = () => world.git("log", "--branches", "--patch");
  expectSoundRepository(world.gitDir);
  expect(history()).not.toMatch(/Only the journal has this note|Lock up\./);

  const { id } = Object.values(expected.sessions).find(
    (one) => one.summary.label === "cut short",
  ).summary;
  const session = await world.open().sessions.resume(id);
  expect(session.read().turns().items).toMatchObject([
    { prompt: "Lock up.", settlement: "interrupted" },
  ]);
  await world.close();
  expect(history()).toMatch(/Only the journal has this note/);
  expect(history()).toMatch(/Lock up\./);
});

test("each session resumes, and doctor finds nothing before, after or following a gc", async () => {
  const world = copyOfFixture();
  const sound = { ok: true, problems: [] };
  expect(await doctor({ home: world.home })).toMatchObject(sound);

  const reverie = world.open();
  for (const { summary, events } of Object.values(expected.sessions)) {
    if (summary.removed) await reverie.sessions.restore(summary.id);
    const session = await reverie.sessions.resume(summary.id);
    const before = textsOf(session.read().context());
    const model = answering("Still here.");
    await reverie.run(session, "Anyone there?", { model, maxRounds: 1 });

    const sent = model.requests.flatMap(({ messages }) => textsOf(messages)).join("\n");
    expect(sent).toContain(before.at(-1));
    expect(textsOf(session.read().context()).at(-1)).toBe("Still here.");
    expect([...session.read().events()].length).toBeGreaterThan(events.length);
    await session.close();
  }
  const { items } = await reverie.search("safe's code", { all: true });
  expect(JSON.stringify(items)).toMatch(/The safe's code is (?!tangerine)/);

  expect(await reverie.store.doctor()).toMatchObject(sound);
  await reverie.store.gc();
  expect(await reverie.store.doctor()).toMatchObject(sound);
});
