import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ReverieSaver } from "../../src/adapters/langgraph/index.ts";
import { ReverieSession } from "../../src/adapters/openai-agents/index.ts";
import { connectModel, openReverie } from "../../src/index.ts";
import { newMachine } from "../support/cli.js";
import {
  answering,
  call,
  eventsOf,
  exported,
  failure,
  FINISH,
  image,
  modelOf,
  newSession,
  newWorld,
  result,
  returned,
  said,
  text,
} from "../support/library.js";
import { putFiles } from "../tools/support.js";
import { everythingIn, KNOWN, MARK, TOKEN, tracesIn } from "./support.js";

/** Wherever it is cut, from the 10th character on, a secret is cut too. */
const planted = (length = 180) => `${TOKEN} ${KNOWN} `.repeat(length / 60).trim();
const LINE = `${TOKEN} ${KNOWN}`;

function open(world, options) {
  return openReverie({ home: world.home, cwd: world.folder("app"), secrets: [KNOWN], ...options });
}

/** Repeats the secrets in its answers and in a call of each tool that it is offered. */
function parrot() {
  const inputs = {
    remember: { content: planted(), type: "project", description: LINE },
    task_create: { title: LINE, description: planted() },
    leak: {},
    state_report: { activation: 1, note: LINE },
    dream_suggest: { action: "remember", content: `dreamt ${planted()}` },
  };
  return modelOf(async function* ({ messages, tools = [] }) {
    if (messages.at(-1).role !== "user") yield text(planted());
    else {
      yield* [text(planted().slice(0, 20)), text(planted().slice(20))];
      for (const { name } of tools.filter((tool) => tool.name in inputs))
        yield call(`c_${name}`, inputs[name], name);
      yield call("refused", { action: "skill", name: planted() }, "dream_suggest");
    }
    yield FINISH;
  });
}

test("no entrance lets a secret, or half of one, into the home or to a model", async () => {
  const world = newWorld();
  const reverie = open(world);
  const session = await reverie.sessions.create({ label: LINE });
  const big = planted(90_000);
  await session.record(planted(), [
    said([{ type: "reasoning", text: LINE }, call("a", { [TOKEN]: [LINE] })]),
    returned(result("a", big)),
    said(planted()),
  ]);
  await session.rename(`x ${LINE}`);
  await session.fork({ label: LINE });
  await session.compact(planted(), session.nextSeq);
  await reverie.changeGoal(session, { type: "set", objective: planted() });
  await (await reverie.messages()).send(session.id, planted());
  const tasks = await reverie.tasks();
  await tasks.update((await tasks.add(LINE, { description: LINE })).id, { title: `y ${LINE}` });
  await reverie.loops.create("5m", planted());
  const note = await reverie.memory.add(planted(), { pinned: true });
  await reverie.memory.edit(note, `z ${planted()}`, { description: planted() });
  putFiles(world.folder("notes"), { "a.md": `w ${planted()}` });
  await reverie.memory.import(world.at("notes"));

  const model = parrot();
  const leak = { name: "leak", description: "x", inputSchema: { type: "object" }, readOnly: true };
  const options = { model, smallModel: model, taskTools: true, context: big, instructions: LINE };
  for (const mode of ["solo", "ifs"]) {
    const talk = await reverie.sessions.create({ topic: planted(), mode });
    await reverie.run(talk, planted(600), { ...options, tools: [{ ...leak, run: () => big }] });
    await reverie.dream({ model, session: talk.id });
  }
  for (const { id } of reverie.memory.candidates.list().items)
    await reverie.memory.candidates.reject(id);

  const messages = [
    { role: "user", content: `import ${planted()}`, extra: LINE },
    { role: "assistant", content: big },
  ];
  writeFileSync(world.at("chat.json"), JSON.stringify(messages));
  expect((await reverie.import([world.at("chat.json")])).imported).toHaveLength(1);
  await new ReverieSession(reverie, { redact: true }).addItems(messages);
  const checkpoint = { v: 4, id: "1", channel_values: { messages }, channel_versions: {} };
  await new ReverieSaver(reverie, { redact: true }).put(
    { configurable: { thread_id: "t" } },
    checkpoint,
    { note: LINE },
  );
  expect((await reverie.search("import")).items).not.toEqual([]);
  await reverie.close();

  const stored = everythingIn(world.home);
  expect(stored).toContain(`${MARK} [redacted:known-secret]`);
  for (const reached of [
    `dreamt ${MARK}`,
    `"note":"${MARK}`,
    `"summary":"${MARK}`,
    `"title":"${MARK}`,
  ])
    expect(stored.includes(reached) && reached).toBe(reached);
  expect(tracesIn(stored)).toEqual([]);
  expect(tracesIn(JSON.stringify(model.requests))).toEqual([]);
});

test("import threads redact as the store does", async () => {
  const machine = newMachine();
  const file = join(machine.root, "chat.json");
  const messages = [
    { role: "user", content: LINE },
    { role: "assistant", content: " ".repeat(9 << 20) },
  ];
  writeFileSync(file, JSON.stringify(messages));
  await machine.json(["import", file], { env: { OPENAI_API_KEY: KNOWN } });
  const stored = everythingIn(machine.home);
  expect(stored).toContain(`${MARK} [redacted:known-secret]`);
  expect(tracesIn(stored)).toEqual([]);
});

test("ids, images and signed reasoning stay exact, and a turn can be retried", async () => {
  const { session, reverie } = await newSession();
  const exact = [{ type: "reasoning", text: TOKEN, signature: TOKEN }, call(TOKEN)];
  const picture = image(Buffer.from(`/${TOKEN.replace("_", "")}///`, "base64"));
  const record = () => session.record([text(TOKEN), picture], [said(exact)], { turnId: TOKEN });
  const turn = await record();
  expect(eventsOf(session).slice(0, 2)).toMatchObject([
    { turn_id: TOKEN, content: [text(MARK), picture] },
    { content: exact },
  ]);
  expect((await record()).node_id).toBe(turn.node_id);
  await expect(reverie.sessions.open(TOKEN)).rejects.toEqual(
    failure("INVALID_INPUT", "credential"),
  );
});

test("reasoning is redacted if what stands as its signature does not cover it", async () => {
  const { session } = await newSession();
  const thought = (text, signature) => ({ type: "reasoning", text, signature });
  const thoughts = (text) =>
    ["gAAAAABo", "reasoning_content", `{"summary":"${text}"}`].map((one) => thought(text, one));
  await session.record("Hello", [said(thoughts(TOKEN))]);
  expect(eventsOf(session)[1].content).toEqual(thoughts(MARK));
});

test("an export that holds secrets is imported once, without them", async () => {
  const [source, target] = [newWorld(), newWorld()];
  const plain = open(source, { redact: false });
  const session = await plain.sessions.create();
  const reverie = target.open();
  for (const outcome of ["imported", "updated"]) {
    await session.record(LINE, [said(TOKEN)]);
    const lines = await exported(plain, session.id, "jsonl");
    expect(lines).toContain(`${TOKEN} [redacted:known-secret]`);
    writeFileSync(source.at("export.jsonl"), lines);
    expect((await reverie.import([source.at("export.jsonl")]))[outcome]).toHaveLength(1);
  }
  expect((await reverie.sessions.list({ all: true })).items).toMatchObject([{ turns: 2 }]);
  await Promise.all([plain.close(), target.close()]);
  expect(tracesIn(everythingIn(target.home))).toEqual([]);
});

test("a framework gets back what it stored, while its session is redacted", async () => {
  const reverie = newWorld().open();
  const items = [{ role: "user", content: planted(3000) }];
  const adapter = new ReverieSession(reverie);
  await adapter.addItems(items);
  expect(await adapter.getItems()).toEqual(items);
  const shown = await exported(reverie, adapter.reverieSessionId(), "jsonl");
  expect(shown).toContain(MARK);
  expect(tracesIn(shown, [TOKEN])).toEqual([]);
});

test("a model's own key is known once it is used", async () => {
  const { session, reverie } = await newSession();
  const where = { provider: "openai", model: "m", baseUrl: "http://127.0.0.1:1" };
  const { secrets } = await connectModel({ ...where, apiKey: KNOWN });
  await reverie.run(session, KNOWN, { model: { ...answering("ok"), secrets } });
  expect(eventsOf(session)[0].content).toEqual([text("[redacted:known-secret]")]);
});

test("the user can turn recognition off, and an untrusted project cannot", async () => {
  const machine = newMachine();
  const add = async (...flags) => (await machine.json([...flags, "memory", "add", TOKEN])).content;
  putFiles(machine.project, { [join(".reverie", "config.toml")]: "redact = false\n" });
  expect(await add()).toBe(MARK);
  expect(await add("-c", "redact=false")).toBe(TOKEN);
  await machine.json(["config", "trust"]);
  expect(await add()).toBe(TOKEN);
});

test("a bundle takes no secret out of a home, and brings none in", async () => {
  const [source, target] = [newMachine(), newMachine()];
  const hook = `[[hooks.Stop]]\ncommand = "notify ${TOKEN}"\n`;
  putFiles(source.home, { "config.toml": `redact = false\n${hook}` });
  for (const content of [TOKEN, "plain"]) await source.json(["memory", "add", content]);
  const file = join(source.root, "bundle.json");
  expect((await source.json(["config", "export", file])).withheld).toHaveLength(2);
  const bundle = readFileSync(file, "utf8");
  expect(tracesIn(bundle)).toEqual([]);

  writeFileSync(file, bundle.replaceAll("plain", TOKEN).replace('"redact": false', ""));
  expect((await target.json(["config", "import", file])).notes.added).toHaveLength(1);
  expect(tracesIn(everythingIn(target.home))).toEqual([]);
});

test("a source makes no fork because only one machine knows a key in it", async () => {
  const [knowing, other] = [newMachine(), newMachine()];
  knowing.env.OPENAI_API_KEY = KNOWN;
  const [file, remote] = ["session.jsonl", "remote.git"].map((name) => join(other.root, name));
  const source = readFileSync("fixtures/claude-code/session.jsonl", "utf8");
  writeFileSync(file, source.replace("café sell", `café sell to ${KNOWN}`));
  execFileSync("git", ["init", "-q", "--bare", remote], { env: other.env });
  await Promise.all([knowing, other].map((machine) => machine.json(["import", file])));
  const count = async () => (await other.json(["sessions", "--all"])).length;
  const before = await count();
  for (const machine of [knowing, other]) await machine.json(["sync", remote, "--yes"]);
  expect(await count()).toBe(before);
});
