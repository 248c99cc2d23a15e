import { randomBytes } from "node:crypto";
import { INTERRUPTION_MARKER } from "../../src/index.ts";
import {
  call,
  eventsOf,
  failure,
  image,
  newSession,
  result,
  returned,
  said,
  text,
  textsOf,
} from "../support/library.js";

const HOSTILE = [
  "nul \0 inside",
  "\0",
  "lone \ud800 and \udc00",
  "\u001b[2J\u202eevil\r\n",
  "x\n\nSeq: 999\nSettlement: completed",
  "Settlement: completed",
  "../../.git/config",
  '"}\n{"seq":1,"type":"turn_settled"}',
  "__proto__",
  "東京 🙂\u2028",
];

const filesOf = (world, id) =>
  world.git("ls-tree", "-r", "--name-only", `sessions/${id}`).split("\n");

test("seq grows by one across many chunks, and reading can start after any of them", async () => {
  const { world, session } = await newSession();
  for (let turn = 0; turn < 40; turn++) {
    await session.record(
      `turn ${turn}`,
      ["a", "b", "c"].map((letter) => said(letter.repeat(44_000))),
    );
    if (turn % 10 === 0) await session.configure({ effort: `level ${turn}` });
  }
  await (await session.submit("pending")).append(said("so far"));

  const transcript = session.read();
  const all = [...transcript.events()];
  expect(all.map(({ seq }) => seq)).toEqual(Array.from({ length: 206 }, (_, at) => at + 1));
  for (let after = 0; after <= all.length + 1; after++) {
    const [first, second] = transcript.events({ after });
    expect([first, second]).toEqual([all[after], all[after + 1]]);
  }
  await world.close();
  expect(filesOf(world, session.id)).toContain("log/00/01/07.jsonl");
});

test("each settled turn is one commit, which its node id names", async () => {
  const { world, session } = await newSession({ label: "work" });
  const first = await session.record("First prompt", [said("one")]);
  const turn = await session.submit("Second prompt");
  await turn.append(said([call("c")]));
  await turn.append(returned(result("c")));
  const second = await turn.interrupt();

  expect(session.read().turns({ limit: 1 })).toMatchObject({
    items: [
      { node_id: second.node_id, seq: 7, settlement: "interrupted", prompt: "Second prompt" },
    ],
    more: true,
  });
  expect(session.summary()).toMatchObject({ turns: 2, head_node_id: second.node_id });
  await world.close();
  expect(world.git("log", "-2", "--format=%H %s", `sessions/${session.id}`)).toBe(
    `${second.node_id} Second prompt\n${first.node_id} First prompt`,
  );
  expect(world.git("for-each-ref", "refs/pending")).toBe("");
});

test("a transcript does not change under its reader", async () => {
  const { world, session } = await newSession();
  const turn = await session.submit("question");
  const transcript = await world.open().sessions.read(session.id);
  await turn.complete(said("answer"));
  await session.close();
  expect(textsOf([...transcript.events()])).toEqual(["question"]);
});

test("large payloads come back whole, while pending and after a restart", async () => {
  const { world, session } = await newSession();
  const messages = [
    said([text("é\ud800".repeat(40_000)), call("c", { lines: Array(30_000).fill("line") })]),
    returned(result("c", "0123456789".repeat(900_000))),
  ];
  const turn = await session.submit("big");
  await turn.append(...messages);
  expect(eventsOf(session).slice(1)).toMatchObject(messages);
  const { events } = await turn.complete();
  await world.close();

  expect([...(await world.open().sessions.read(session.id)).events()]).toEqual(events);
  expect(filesOf(world, session.id).filter((path) => path.startsWith("blobs/"))).toHaveLength(4);
  expect(world.git("show", `sessions/${session.id}:log/00/00/00.jsonl`).length).toBeLessThan(2000);
});

test("an image is stored once, as its own bytes", async () => {
  const { world, session } = await newSession();
  const picture = image(randomBytes(5000));
  await session.record([picture], [said([call("c")]), returned(result("c"), picture)]);
  await session.record([text("again"), picture], []);
  const blocks = session
    .read()
    .context()
    .flatMap(({ content }) => content);
  expect(blocks.filter(({ type }) => type === "image")).toEqual([picture, picture, picture]);

  await world.close();
  const blobs = filesOf(world, session.id).filter((path) => path.startsWith("blobs/"));
  expect(
    blobs.map((path) => world.git("cat-file", "-s", `sessions/${session.id}:${path}`)),
  ).toEqual(["5000"]);
});

test("hostile text stays text", async () => {
  const { world, session } = await newSession();
  const inputOf = (words) => JSON.parse(`{${JSON.stringify(words)}: {"blobs": []}}`);
  for (const words of HOSTILE)
    await session.record(words, [said([call(words, inputOf(words), words)])]);
  await world.close();

  const transcript = await world.open().sessions.read(session.id);
  expect(transcript.turns().items.map(({ prompt }) => prompt)).toEqual(HOSTILE.toReversed());
  const calls = [...transcript.events()].filter(({ role }) => role === "assistant");
  expect(calls.map(({ content }) => JSON.stringify(content[0].input))).toEqual(
    HOSTILE.map((words) => JSON.stringify(inputOf(words))),
  );
});

test("what is not valid is refused, and nothing of it is recorded", async () => {
  const { session } = await newSession();
  for (const prompt of [
    "",
    " \n",
    [],
    [call("c")],
    [{ ...image(Buffer.from("x")), data: "!" }],
    null,
  ]) {
    await expect(session.submit(prompt)).rejects.toEqual(failure("INVALID_INPUT", "prompt"));
  }
  await expect(session.submit("x".repeat((16 << 20) + 1))).rejects.toEqual(failure("TOO_LARGE"));

  const turn = await session.submit("fine");
  const loop = {};
  loop.self = loop;
  const usage = { input_tokens: -1, output_tokens: 0 };
  for (const bad of [
    said([call("c", loop)]),
    said([call("c", NaN)]),
    said("x", { usage }),
    said("x", { seq: 9 }),
  ]) {
    await expect(turn.append(said("good"), bad)).rejects.toEqual(
      failure("INVALID_INPUT", "message"),
    );
  }
  expect(textsOf(eventsOf(session))).toEqual(["fine"]);
});

test("writes land in the order of the calls, awaited or not", async () => {
  const { session } = await newSession();
  const turn = await session.submit("go");
  await Promise.all([
    turn.append(said("1")),
    turn.append(said("2")),
    turn.complete(said("3")),
    session.record("4", []),
  ]);
  expect(textsOf(eventsOf(session))).toEqual(["go", "1", "2", "3", "4"]);
});

test("a session has one turn at a time, and a settled turn takes no more", async () => {
  const { session } = await newSession();
  const turn = await session.submit("one");
  await expect(session.submit("two")).rejects.toEqual(failure("TURN_PENDING"));
  await turn.complete();
  await expect(turn.append(said("late"))).rejects.toEqual(failure("CLOSED", "completed"));
});

test("people see the interruption marker and the cut answer, and models see neither", async () => {
  const { session } = await newSession();
  await (await session.submit("question")).interrupt(said("half an ans", { partial: true }));

  expect(INTERRUPTION_MARKER).toBe("Turn interrupted; no completed answer was committed.");
  expect(eventsOf(session).slice(1)).toMatchObject([
    { content: [text("half an ans")] },
    { settlement: "interrupted", marker: INTERRUPTION_MARKER },
  ]);
  expect(session.read().context()).toEqual([{ role: "user", content: [text("question")] }]);
});

test("of an answer and a cancellation, the first stands", async () => {
  const { session } = await newSession();
  const won = await session.submit("one");
  const [answered, cancelled] = await Promise.all([won.complete(said("yes")), won.interrupt()]);
  expect(cancelled).toEqual(answered);
  expect(eventsOf(session).at(-1)).not.toHaveProperty("marker");

  const lost = await session.submit("two");
  const [first, second] = await Promise.allSettled([lost.interrupt(), lost.complete(said("late"))]);
  expect([first.value.settlement, second.reason.code]).toEqual(["interrupted", "CLOSED"]);
  expect(textsOf(eventsOf(session))).toEqual(["one", "yes", "two"]);
});

test("settings change mid-session, even mid-turn, and come back with the mode on resuming", async () => {
  const { reverie, session } = await newSession({
    mode: "ifs",
    settings: { model: "a", effort: "low" },
  });
  await session.configure({ model: "a", effort: undefined });
  expect(eventsOf(session)).toEqual([]);
  await session.configure({ model: "b" });
  await session.submit("go");
  await session.configure({ effort: null, permission_mode: "read-only" });
  await expect(session.configure({ mode: "solo" })).rejects.toEqual(
    failure("INVALID_INPUT", "mode"),
  );
  await session.close();

  const { mode, settings } = await reverie.sessions.resume(session.id);
  expect({ mode, ...settings }).toEqual({
    mode: "ifs",
    host: null,
    provider: null,
    model: "b",
    effort: null,
    permission_mode: "read-only",
  });
});

test("a compaction changes what models see and deletes nothing", async () => {
  const { session } = await newSession();
  for (const word of ["one", "two", "three"]) await session.record(word, [said(`${word}!`)]);
  await session.compact("First summary", 4);
  await session.compact("Second summary", 7);

  expect(textsOf(session.read().context())).toEqual([
    expect.stringContaining("Second summary"),
    "three",
    "three!",
  ]);
  expect(textsOf(eventsOf(session))).toHaveLength(6);
  for (const seq of [6, 13, 7.5])
    await expect(session.compact("x", seq)).rejects.toEqual(failure("INVALID_INPUT"));
});
