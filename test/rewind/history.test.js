import { call, eventsOf, failure, result, returned, said } from "../support/library.js";
import { edit, newProject, read, refused, shell, write } from "../tools/support.js";
import { conflictAt, promptsOf, treeOf, turnOf } from "./support.js";

/** A session whose turns "one", "two" and "three" each added their name to the file `a`. */
async function threeTurns() {
  const project = await newProject({ a: "zero" });
  const nodes = [];
  for (const prompt of ["one", "two", "three"]) {
    const calls = [shell(`printf ' ${prompt}' >> a`)];
    nodes.push(await turnOf(project.reverie, project.session, calls, { prompt }));
  }
  const state = (session = project.session) => [promptsOf(session).join(" "), project.textOf("a")];
  return Object.assign(project, { nodes, state });
}

test("redo takes back one rewind after another, also after a restart", async () => {
  const { world, reverie, session, state } = await threeTurns();
  expect((await reverie.rewind(session)).prompt).toBe("three");
  expect((await reverie.rewind(session)).prompt).toBe("two");
  expect(state()).toEqual(["one", "zero one"]);
  await world.close();

  const again = world.open();
  const resumed = await again.sessions.resume(session.id);
  await again.redo(resumed);
  expect(state(resumed)).toEqual(["one two", "zero one two"]);
  await again.redo(resumed);
  expect(state(resumed)).toEqual(["one two three", "zero one two three"]);
  await expect(again.redo(resumed)).rejects.toEqual(failure("NOT_FOUND", "no rewind"));
});

test("a redo of the conversation alone leaves the files to the next redo", async () => {
  const { reverie, session, state } = await threeTurns();
  await reverie.rewind(session);
  await reverie.redo(session, { only: "conversation" });
  expect(state()).toEqual(["one two three", "zero one two"]);
  await reverie.redo(session);
  expect(state()).toEqual(["one two three", "zero one two three"]);
});

test("after a new turn, what was rewound keeps its seqs and can be listed and forked", async () => {
  const { reverie, session, nodes, state } = await threeTurns();
  const before = eventsOf(session);
  await reverie.rewind(session, { node: nodes[1].slice(0, 8) });
  await turnOf(reverie, session, [], { prompt: "four" });
  expect(state()).toEqual(["one four", "zero one"]);
  await expect(reverie.redo(session)).rejects.toEqual(failure("NOT_FOUND"));

  const jump = expect.objectContaining({ type: "rewind", seq: before.at(-1).seq + 1 });
  expect(eventsOf(session).slice(0, before.length + 1)).toEqual([...before, jump]);
  const rewound = session
    .read()
    .turns({ rewound: true })
    .items.filter((turn) => turn.rewound);
  expect(rewound.map(({ node_id }) => node_id)).toEqual([nodes[2], nodes[1]]);
  const fork = await reverie.sessions.resume((await session.fork({ node: nodes[2] })).id);
  expect(promptsOf(fork)).toEqual(["one", "two", "three"]);
});

test("a fork rewinds into what it inherited, and its source's conversation stays", async () => {
  const { reverie, session, nodes, state } = await threeTurns();
  const fork = await reverie.sessions.resume((await session.fork()).id);
  await turnOf(reverie, fork, [shell("printf ' four' >> a")]);
  await reverie.rewind(fork, { node: nodes[1] });
  expect(state(fork)).toEqual(["one", "zero one"]);
  expect(promptsOf(session)).toEqual(["one", "two", "three"]);
});

test("a fork by seq owns the changes up to there, and no later ones", async () => {
  const { reverie, session, nodes, state } = await threeTurns();
  const calls = eventsOf(session).filter(({ content }) => content?.[0].type === "tool_call");
  const forkAt = async (seq) => reverie.sessions.resume((await session.fork({ seq })).id);

  const early = await forkAt(calls[2].seq - 1);
  await expect(reverie.rewind(early, { node: nodes[1] })).rejects.toMatchObject(conflictAt("a"));
  const late = await forkAt(calls[2].seq);
  expect((await reverie.rewind(late)).prompt).toBe("three");
  expect(state(late)).toEqual(["one two", "zero one two"]);
});

test("a rewind goes behind a compaction, and a redo brings the summary back", async () => {
  const { reverie, session, state } = await threeTurns();
  await session.compact("Three things were done.", session.nextSeq);
  const compacted = session.read().context();
  await reverie.rewind(session);
  expect(state()).toEqual(["one two", "zero one two"]);
  await reverie.redo(session);
  expect(session.read().context()).toEqual(compacted);
});

test("a recorded turn that may have changed files allows only the conversation back", async () => {
  const { reverie, session } = await newProject();
  const using = (name) => [said([call("c", {}, name)]), returned(result("c")), said("Done.")];
  await session.record("change", using("Edit"));
  await session.record("look", using("Read"));
  expect((await reverie.rewind(session)).prompt).toBe("look");
  await expect(reverie.rewind(session, { force: true })).rejects.toEqual(failure("UNSAFE", "Edit"));
  expect((await reverie.rewind(session, { only: "conversation" })).prompt).toBe("change");
});

test("so does a turn whose checkpoints were dropped", async () => {
  const { world, session, state } = await threeTurns();
  await world.close();
  world.git("update-ref", "-d", `refs/checkpoints/${session.id}`);
  const reverie = world.open();
  const resumed = await reverie.sessions.resume(session.id);
  await expect(reverie.rewind(resumed)).rejects.toEqual(failure("UNSAFE", "no checkpoint"));
  await reverie.rewind(resumed, { only: "conversation" });
  expect(state(resumed)).toEqual(["one two", "zero one two three"]);
});

test("a rewind is refused during a turn", async () => {
  const { reverie, session, state } = await threeTurns();
  await session.submit("four");
  await expect(reverie.rewind(session)).rejects.toEqual(failure("TURN_PENDING"));
  expect(state()).toEqual(["one two three four", "zero one two three"]);
});

test("after a rewind, a file must be read again before it is written", async () => {
  const { reverie, session, root, turn } = await newProject({ a: "old" });
  await turn([read("a")]);
  await turn([write("b")]);
  await reverie.rewind(session);
  expect(await turn([edit("a", "old", "new")])).toEqual([refused("not read")]);
  expect(treeOf(root)).toEqual({ a: "old" });
});

test("checkpoints gives each turn's net changes, or those of one turn", async () => {
  const { reverie, session, nodes } = await threeTurns();
  await turnOf(reverie, session, [write("b"), shell("mv b c; rm a")]);
  await reverie.rewind(session);
  const listed = async (options) =>
    (await reverie.checkpoints(session.id, options)).items.map(
      ({ kind, prompt, rewound, changes }) =>
        [prompt ?? kind, rewound, ...changes.map(({ status, path }) => `${status} ${path}`)].join(),
    );
  expect(await listed({ limit: 3 })).toEqual([
    "rewind,false,added a,deleted c",
    "Go,true,deleted a,added c",
    "three,false,modified a",
  ]);
  expect(await listed({ node: nodes[1] })).toEqual(["two,false,modified a"]);
});
