import { newMachine } from "../support/cli.js";
import { newWorld } from "../support/library.js";

const say = (session, prompt) =>
  session.record(prompt, [{ role: "assistant", content: `Re: ${prompt}` }]);

/** one, two, (wrong), three in the source, and a fork that goes on from one with aside. */
async function newFamily() {
  const reverie = newWorld().open();
  const source = await reverie.sessions.create({ label: "source" });
  const one = await say(source, "one");
  await say(source, "two");
  await say(source, "wrong");
  await reverie.rewind(source);
  await say(source, "three");
  const fork = await reverie.sessions.resume((await source.fork({ node: one.node_id })).id);
  await say(fork, "aside");
  await say(await reverie.sessions.create({ label: "stranger" }), "one");
  return { reverie, source, fork };
}

function edgesOf({ turns }) {
  const promptAt = (node) => turns.find(({ node_id }) => node_id === node)?.prompt ?? "start";
  return turns.map(
    ({ parent, prompt, rewound }) =>
      `${promptAt(parent)} > ${prompt}${rewound ? " (rewound)" : ""}`,
  );
}

test("a graph is the same from any member, and holds each shared turn once", async () => {
  const { reverie, source, fork } = await newFamily();
  for (const { id } of [source, fork]) {
    const graph = await reverie.sessions.graph(id);
    expect(graph.sessions.map((session) => session.id)).toEqual([source.id, fork.id]);
    expect(edgesOf(graph)).toEqual([
      "start > one",
      "one > two",
      "two > wrong (rewound)",
      "two > three",
      "one > aside",
    ]);
  }
});

test("a graph follows a redo, and keeps a removed origin", async () => {
  const { reverie, source, fork } = await newFamily();
  await reverie.rewind(fork);
  await reverie.redo(fork);
  await say(fork, "onward");
  await source.close();
  await reverie.sessions.remove(source.id);
  const graph = await reverie.sessions.graph(fork.id);
  expect(edgesOf(graph).slice(-2)).toEqual(["one > aside", "aside > onward"]);
  expect(graph.sessions).toMatchObject([{ removed: true }, { presence: "driven" }]);
});

test("a diff leaves out what was rewound, and equal words make no shared turn", async () => {
  const { reverie, source, fork } = await newFamily();
  expect(await reverie.sessions.diff(source.id, fork.id)).toMatchObject({
    shared: 1,
    last_shared: { prompt: "one" },
    only_a: [{ prompt: "two" }, { prompt: "three", answer: "Re: three" }],
    only_b: [{ prompt: "aside" }],
  });
  expect(await reverie.sessions.diff(source.id, "stranger")).toMatchObject({ last_shared: null });
});

test("rewind targets count all that follows them, except what is rewound already", async () => {
  const { reverie, source } = await newFamily();
  expect(await reverie.rewindTargets(source.id, { limit: 2 })).toMatchObject({
    items: [
      { prompt: "three", items: 2, files: 0 },
      { prompt: "two", items: 4, files: 0 },
    ],
    more: true,
  });
});

test("`sessions graph` and `sessions diff` draw where a fork leaves its origin", async () => {
  const machine = newMachine();
  for (const args of [
    ["-s", "main", "run", "one"],
    ["sessions", "fork", "main", "--label", "side"],
    ["-s", "side", "run", "aside\u001b[2J"],
    ["-s", "main", "run", "two"],
  ])
    await machine.json(args);
  const drawn = async (...args) =>
    (await machine.run(["sessions", ...args])).stdout.replace(/[0-9a-f]{7} /g, "").split("\n");

  expect(await drawn("graph")).toEqual([
    "┬ start",
    "● one",
    "├─● aside [2J",
    "│ └▸ side-2: side",
    "● two",
    "└▸ main-1: main",
    "",
  ]);
  expect(await drawn("diff", "main", "side")).toEqual(
    expect.arrayContaining(["They share 1 turn, up to:", "- two", "+ aside [2J"]),
  );
});
