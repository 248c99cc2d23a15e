import { writeFileSync } from "node:fs";
import { ReverieSaver } from "../../src/adapters/langgraph/index.ts";
import { readAgentFile } from "../../src/agent/subagents/file.ts";
import { excessIn, excessInText, parseJson } from "../../src/base/json.ts";
import { MOST } from "../../src/base/limits.ts";
import { readBundle } from "../../src/config/bundle/format.ts";
import { parseConfigText } from "../../src/config/file.ts";
import { connectModel } from "../../src/index.ts";
import { objectIn } from "../../src/server/body.ts";
import { parseEvent } from "../../src/sessions/log/entries.ts";
import {
  call,
  eventsOf,
  exported,
  failure,
  newSession,
  newWorld,
  said,
} from "../support/library.js";
import { startWireServer } from "../support/wire-server.js";
import { newRemote } from "../sync/support.js";

const nested = (levels, core = "1") => '{"a":'.repeat(levels) + core + "}".repeat(levels);
const ABYSS = nested(100_000);
const cyclic = {};
cyclic.left = cyclic.right = cyclic;
const repeated = Array(10_000).fill(Array(10_000).fill(0));

test("a text and its value are measured alike, and brackets in strings do not count", () => {
  for (const text of [nested(3), '["[[[[\\"[[",["\\\\",[]]]', "[[],{},[[]]]"]) {
    for (const [levels, excess] of [[3], [2, "is nested over 2 levels deep"]])
      expect([excessInText(text, levels), excessIn(JSON.parse(text), levels)]).toEqual([
        excess,
        excess,
      ]);
  }
  expect(() => parseJson(`[${"{},".repeat(MOST.values)}{}]`)).toThrow("over 5 million values");
});

test.each([
  ["just too deep", JSON.parse(nested(MOST.valueLevels + 1)), "200 levels"],
  ["100,000 deep", JSON.parse(ABYSS), "200 levels"],
  ["cyclic", cyclic, "200 levels"],
  ["shared many times over", repeated, "5 million values"],
])("the library refuses a value that is %s, and the turn goes on", async (_, value, words) => {
  const { reverie, session } = await newSession();
  const turn = await session.submit("go");
  const refusal = failure("INVALID_INPUT", words);
  await expect(turn.append(said([call("1", value)]))).rejects.toEqual(refusal);
  // The saver stores, and so measures, each item of a list by itself.
  const writes = [["notes", [value]]];
  const config = { configurable: { thread_id: "a", checkpoint_id: "b" } };
  await expect(new ReverieSaver(reverie).putWrites(config, writes, "c")).rejects.toEqual(refusal);
  await turn.complete(said("done"));
});

test("what is redacted before it is checked may contain itself", async () => {
  const { reverie } = await newSession();
  await expect(reverie.memory.add(cyclic)).rejects.toEqual(failure("INVALID_INPUT", "levels"));
});

test("requests, files and stored events that are 100,000 deep get a clear error", () => {
  const path = newWorld().at("bundle.json");
  writeFileSync(path, ABYSS);
  for (const [read, code] of [
    [() => objectIn(Buffer.from(ABYSS)), "INVALID_INPUT"],
    [() => readBundle(path), "INVALID_INPUT"],
    [() => parseConfigText(`${"a.".repeat(100_000)}a = 1`, "config.toml"), "INVALID_CONFIG"],
    [() => parseEvent(`{"seq":1,"record":${ABYSS}}`), "DAMAGED"],
  ])
    expect(read).toThrow(failure(code, "levels deep"));
});

test("front matter that is too deep never reaches the parser, which can abort on it", async () => {
  const world = newWorld();
  const [folder, reverie] = [world.folder("notes"), world.open()];
  const file = `${folder}/deep.md`;
  writeFileSync(file, `---\ndescription: ${"[".repeat(9000)}${"]".repeat(9000)}\n---\nA fact.`);
  expect(() => readAgentFile(file, folder)).toThrow("200 levels");
  await reverie.memory.import(folder);
  expect(reverie.memory.list().items).toMatchObject([{ content: "A fact." }]);
});

test.each(["openai", "anthropic"])(
  "%s: a call that is too deep is kept as text",
  async (provider) => {
    const { reverie, session } = await newSession();
    const server = await startWireServer();
    try {
      const model = await connectModel({ provider, model: "big", baseUrl: `${server.url}/v1` });
      server.script({ calls: [{ name: "recall", arguments: nested(300) }] }, { text: "done" });
      expect((await reverie.run(session, "go", { model })).text).toBe("done");
      expect(eventsOf(session)[1].content[0].input).toBe(nested(300));

      const body = `data: ${ABYSS}\n\n`;
      server.script({ status: 200, headers: { "content-type": "text/event-stream" }, body });
      await expect(reverie.run(session, "again", { model })).rejects.toEqual(
        failure("PROVIDER", "1000 levels"),
      );
    } finally {
      await server.close();
    }
  },
);

test.each([MOST.valueLevels, MOST.valueLevels + 1, MOST.textLevels - 3])(
  "an imported input of %i levels is exported, imported, synced, found and purged",
  async (levels) => {
    const [world, other] = [newWorld(), newWorld()];
    const [reverie, elsewhere] = [world.open(), other.open()];
    const input = nested(levels, '"marzipan-torte"');
    const lines = [
      `{"role":"user","content":"go","extra":${input}}`,
      `{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a","input":${input}}]}`,
      '{"role":"tool","tool_call_id":"1","content":"ok"}',
      '{"role":"assistant","content":"done"}',
    ];
    writeFileSync(world.at("chat.jsonl"), lines.join("\n"));
    const [id] = (await reverie.import([world.at("chat.jsonl")])).imported;
    const copies = async (from) => (await exported(from, id, "jsonl")).split("marzipan").length - 1;
    expect(await copies(reverie)).toBe(1);
    await exported(reverie, id, "markdown");

    const third = newWorld().open();
    writeFileSync(world.at("export.jsonl"), await exported(reverie, id, "jsonl"));
    await third.import([world.at("export.jsonl")]);
    expect(await copies(third)).toBe(1);

    const { address, env } = await newRemote();
    for (const { store } of [reverie, elsewhere])
      await store.sync({ remote: address, env, approve: true });
    expect((await elsewhere.search("marzipan", { all: true })).items).toHaveLength(1);
    await elsewhere.store.purge({ text: "marzipan-torte" }, { confirm: () => true });
    expect(JSON.stringify([...(await elsewhere.sessions.read(id)).events()])).not.toContain(
      "marzipan",
    );
  },
);
